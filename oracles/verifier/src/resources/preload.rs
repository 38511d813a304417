//! Checks the prologue of a kernel whose arguments are preloaded into SGPRs.
//!
//! Firmware that can preload enters the kernel 256 bytes in. Older firmware enters at the start, where
//! the kernel must load the same SGPRs by hand and join the other path, or else trap. See "Preloaded
//! Kernel Arguments" in AMDGPUUsage. The emulator runs only the first path, so the second is checked here.

use std::collections::BTreeMap;

use wavecheck_findings::Rule;
use wavecheck_isa::{Control, Counter, Errata, Kernel, Opcode, Reg, Role, SgprInput, Space, Unit, Waits};

use crate::Violation;
use crate::program::{Program, Routine};

/// What the code at the start of a function does, if that is nothing but scalar loads and a jump.
#[derive(Default)]
struct Prologue {
    /// For each SGPR that has been loaded and waited for, the base and the offset of its dword.
    loaded: BTreeMap<u16, (Reg, i64)>,
    /// The address at which it goes on, or `None` if it stops the wave.
    continues_at: Option<u64>,
    /// Whether it stops the wave with no trap, so that the launch seems to have worked.
    ends_silently: bool,
}

pub(super) fn check(program: &Program) -> Vec<Violation> {
    let functions =
        program.routines.iter().enumerate().filter(|_| program.machine.suffers(Errata::OPTIONAL_PRELOAD));
    let violations = functions.filter_map(|(index, routine)| {
        let function = &program.module.functions[index];
        let (rule, problem) = problem(program, routine, function.insts.clone())?;
        Some(Violation::new(
            rule,
            Some(index),
            function.line,
            format!("kernel `{}` {problem}", function.name),
        ))
    });
    violations.collect()
}

fn problem(program: &Program, routine: &Routine, insts: std::ops::Range<usize>) -> Option<(Rule, String)> {
    let module = program.module;
    let entry = module.addresses.get(insts.start)? + Kernel::PRELOAD_PROLOGUE_BYTES;
    let Some(Kernel { descriptor, .. }) = routine.kernel else {
        // With no descriptor, only the prologue itself shows that there is one, and only the IR where
        // the arguments start.
        let first_offset = routine.facts.preloads_from?;
        let prologue = Prologue::of(program, insts).filter(|it| it.continues_at == Some(entry))?;
        let (&first, &(base, _)) = prologue.loaded.first_key_value()?;
        return prologue.wrong_load(prologue.loaded.keys().copied(), first, Some(base), first_offset.into());
    };
    let inputs = descriptor.sgpr_inputs(program.machine.target);
    let input = |wanted| inputs.iter().find(|(input, _)| *input == wanted).map(|&(_, reg)| reg);
    let preloaded = input(SgprInput::PreloadedKernargs)?;
    let prologue = Prologue::of(program, insts.clone());
    let has_entry = module.inst_at(entry).is_some_and(|inst| insts.contains(&inst));
    let continues_at = prologue.as_ref().and_then(|prologue| prologue.continues_at);
    if !has_entry || continues_at.is_some_and(|address| address != entry) {
        let problem = "has preloaded arguments, so firmware may enter it 256 bytes in, but its prologue does not end there";
        return Some((Rule::PreloadEntry, problem.into()));
    }
    if prologue.as_ref().is_some_and(|prologue| prologue.ends_silently) {
        return Some((
            Rule::PreloadPrologue,
            "does nothing, and does not trap, on firmware that cannot preload".into(),
        ));
    }
    let first_offset = 4 * i64::from(descriptor.user_sgpr_kernarg_preload_offset);
    let prologue = prologue.filter(|_| continues_at.is_some())?;
    prologue.wrong_load(
        preloaded.indices(),
        preloaded.index,
        input(SgprInput::KernargSegmentPtr),
        first_offset,
    )
}

impl Prologue {
    fn of(program: &Program, insts: std::ops::Range<usize>) -> Option<Self> {
        let (module, target) = (program.module, program.machine.target);
        let (mut prologue, mut pending) = (Self::default(), BTreeMap::new());
        let entry = module.addresses[insts.start] + Kernel::PRELOAD_PROLOGUE_BYTES;
        for inst in insts {
            let step = &program.steps[inst];
            if module.addresses[inst] >= entry {
                return Some(Self { continues_at: Some(module.addresses[inst]), ..prologue });
            }
            match step.opcode() {
                Opcode::Load(load) if load.space == Space::Scalar => {
                    let (base, extra) = (step.reg_as(Role::Base)?, step.inst.operand(Role::Offset));
                    let offset = i64::from(step.inst.mods.offset) + extra.imm().unwrap_or(0);
                    let offsets = (offset..).step_by(4).map(|offset| (base, offset));
                    pending.extend(step.reg(0).filter(|_| extra.reg().is_none())?.indices().zip(offsets));
                }
                Opcode::Control(Control::Branch) => {
                    let address = module.addresses.get(module.branch_target(inst)?)?;
                    return Some(Self { continues_at: Some(*address), ..prologue });
                }
                Opcode::Control(Control::Trap) => return Some(prologue),
                Opcode::Control(Control::Endpgm) => return Some(Self { ends_silently: true, ..prologue }),
                _ if step.unit() == Unit::Pseudo || step.opcode() == Control::Nop.into() => {}
                _ => {
                    if Waits::of(step.inst, target)?.get(Counter::Scalar.on(target)) == Some(0) {
                        prologue.loaded.append(&mut pending);
                    }
                }
            }
        }
        None
    }

    /// The first of these SGPRs that does not get its dword, if `first` is to get the one at `first_offset`.
    fn wrong_load(
        &self,
        mut sgprs: impl Iterator<Item = u16>,
        first: u16,
        base: Option<Reg>,
        first_offset: i64,
    ) -> Option<(Rule, String)> {
        sgprs.find_map(|sgpr| {
            let offset = first_offset + 4 * i64::from(sgpr - first);
            let instead = match self.loaded.get(&sgpr) {
                Some(&(from, at)) if (Some(from), at) == (base, offset) => return None,
                Some((from, at)) => format!("loads it from offset {at} of {from}"),
                None => "does not load it and wait for it".into(),
            };
            let problem =
                format!("expects offset {offset} of its arguments in s{sgpr}, but its prologue {instead}");
            Some((Rule::PreloadPrologue, problem))
        })
    }
}
