//! Turns asm comments into probes, so that both engines give them one meaning.
//!
//! Tests make a value with `asm "; def $0"`, and consume one with `asm sideeffect "; use $0"`. As probes, the
//! first gives known bits, and the second has its operands compared. Only the comment's text changes, so the
//! compiler has the same constraints to meet.

use rustc_hash::FxHashMap;
use wavecheck_ir::{Call, Function, InlineAsm, InstId, Module, Place, RegFile, RegRange, Role};
use wavecheck_isa::Reg;
use wavecheck_isa::export::OUTPUT_BYTES;
use wavecheck_isa::probe::{Probe, ProbeFile, ProbeOperand, ProbeRole};

/// The most bytes of a thread's outputs that one function's comments get. Later ones start again.
const MAX_KEPT_BYTES: usize = 1024;
/// The stack's resource, and the stack, frame and base pointers. A comment that claims
/// to write them leaves them alone, and a probe would not.
const RESERVED_SGPRS: [RegRange; 2] = [
    RegRange { file: RegFile::Sgpr, first: 0, count: 4 },
    RegRange { file: RegFile::Sgpr, first: 32, count: 3 },
];

/// The text with probes in place of such comments, on the same lines. `None` if it has none.
pub(crate) fn with_probes(text: &str, module: &Module) -> Option<String> {
    let has_exports = module.functions.values().any(|it| it.name.starts_with("llvm.amdgcn.exp."));
    let (mut probes, first) = (FxHashMap::default(), if has_exports { OUTPUT_BYTES } else { 0 });
    for (_, function) in module.definitions() {
        let mut next = 0;
        for (id, call) in function.calls() {
            let Some(mut probe) = call.as_asm().and_then(|asm| probe_for(module, function, id, asm)) else {
                continue;
            };
            // Calls that a compiler may merge must give the same value.
            probe.salt = if may_be_merged(call) { 0 } else { function[id].line };
            if probe.keep.is_some() {
                let size = probe.kept().map(|(_, input, _)| 4 * input.dwords() as usize).sum::<usize>();
                next = if next + size > MAX_KEPT_BYTES { 0 } else { next };
                probe.keep = (first + next).try_into().ok();
                next += size;
            }
            probes.entry(function[id].line).and_modify(|it| *it = None).or_insert(Some(probe));
        }
    }
    let rewrite = |(line, number): (&str, u32)| {
        let rewritten = probes.get(&number).and_then(|probe| {
            let (start, rest) = line.split_once("asm ")?;
            let (keywords, rest) = rest.split_once('"')?;
            Some(format!("{start}asm {keywords}\"{}\"{}", probe.as_ref()?, rest.split_once('"')?.1))
        });
        rewritten.unwrap_or_else(|| line.into())
    };
    (!probes.is_empty()).then(|| text.split_inclusive('\n').zip(1..).map(rewrite).collect())
}

fn may_be_merged(call: &Call) -> bool {
    call.as_asm().is_some_and(|asm| !asm.side_effects)
        && ["memory", "readnone", "readonly"].iter().any(|name| call.attrs.has(name))
}

/// `None` unless the asm is a comment that makes or consumes a value. One with a tie passes its input on, and
/// an empty one only tells the compiler something.
fn probe_for(module: &Module, function: &Function, id: InstId, asm: &InlineAsm) -> Option<Probe> {
    if !asm.is_comment() || asm.text.trim().is_empty() || Probe::parse(&asm.text) != Ok(None) {
        return None;
    }
    let is_clobbered = |range: RegRange| {
        asm.constraints
            .clobbers()
            .any(|place| matches!(place, Place::Physical(other) if other.overlaps(range)))
    };
    let mut probe = Probe::default();
    for (constraint, ty) in asm.constraints.0.iter().zip(module.asm_operand_types(function, id)) {
        let role = match constraint.role {
            Role::Output { early_clobber: true } => ProbeRole::EarlyOutput,
            Role::Output { .. } => ProbeRole::Output,
            _ => ProbeRole::Input,
        };
        let (bits, element) = (module.types.bits(ty), module.types.bits(module.types.scalar(ty)));
        let file = match constraint.place {
            Place::Physical(range) if is_clobbered(range) || u64::from(range.count) != bits.div_ceil(32) => {
                return None;
            }
            Place::Physical(range)
                if role.is_output() && RESERVED_SGPRS.iter().any(|it| it.overlaps(range)) =>
            {
                return None;
            }
            Place::File(file) | Place::Physical(RegRange { file, .. }) => match file {
                RegFile::Sgpr => ProbeFile::Sgpr,
                RegFile::Vgpr => ProbeFile::Vgpr,
                RegFile::Agpr => ProbeFile::Agpr,
            },
            Place::VgprOrAgpr => ProbeFile::Vector,
            _ => return None,
        };
        let fills_registers =
            element >= 16 && element.is_power_of_two() && bits <= 32 * u64::from(Reg::MAX_DWORDS);
        if constraint.indirect || !fills_registers {
            return None;
        }
        probe.operands.push(ProbeOperand::new(role, file, bits as u32));
    }
    let has = |is_output| probe.operands.iter().any(|operand| operand.role.is_output() == is_output);
    probe.keep = (has(false) && asm.side_effects && asm.text.contains('$')).then_some(0);
    (has(true) || probe.keep.is_some()).then_some(probe)
}
