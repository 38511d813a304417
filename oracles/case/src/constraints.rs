//! Finds registers that meet an inline asm's constraints, to tell a compiler's faults from the
//! program's. It is deliberately simple: where it finds none, a refusal is not held against anyone.

use wavecheck_ir::{
    self as ir, Call, Cfg, Constraints, Cycles, Function, InlineAsm, InstId, Module, Place, Role, TypeId,
    Uniformity,
};
use wavecheck_isa::budget::Ceilings;
use wavecheck_isa::{Machine, Reg, RegFile, Target};

/// The tuple widths that LLVM has register classes for.
const TUPLE_WIDTHS: [u64; 14] = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 16, 32];

/// Registers of each file that LLVM may hold back for spills, copies and the stack. They come from
/// those that the program does not name.
const RESERVED_VGPRS: u16 = 2;
const RESERVED_SGPRS: u16 = 16;
/// Inline asm cannot name a VGPR past these.
const NAMEABLE_VGPRS: u16 = 256;

/// An operand that needs a register, and when it holds one.
struct Demand {
    operand: usize,
    files: &'static [RegFile],
    dwords: u8,
    fixed: Option<u16>,
    read: bool,
    written: bool,
}

impl Demand {
    /// How many of a file's registers are open to it.
    fn room(&self, ceilings: Ceilings, file: RegFile) -> u16 {
        let (ceiling, reserved) = match file {
            RegFile::Sgpr => (ceilings.sgprs, RESERVED_SGPRS),
            RegFile::Vgpr => (ceilings.vgprs.min(NAMEABLE_VGPRS), RESERVED_VGPRS),
            RegFile::Agpr => (ceilings.agprs, 0),
        };
        if self.fixed.is_some() { ceiling } else { ceiling.saturating_sub(reserved) }
    }
}

/// Every inline asm in a function.
pub fn asm_calls(function: &Function) -> impl Iterator<Item = (InstId, &Call, &InlineAsm)> {
    function.calls().filter_map(|(inst, call)| Some((inst, call, call.as_asm()?)))
}

/// Whether some asm takes an input in SGPRs that a compiler cannot prove to be uniform.
pub fn has_divergent_scalar_operand(module: &Module) -> bool {
    module.definitions().any(|(_, function)| gives_asm_a_divergent_scalar(module, function))
}

/// The same for one function.
pub fn gives_asm_a_divergent_scalar(module: &Module, function: &Function) -> bool {
    if asm_calls(function).next().is_none() {
        return false;
    }
    let cfg = Cfg::new(function);
    let uniformity = Uniformity::new(module, function, &cfg, &Cycles::new(&cfg));
    asm_calls(function).any(|(inst, call, asm)| {
        let is_scalar = |place: &Place| {
            let own = if let Place::Tied(output) = place {
                &asm.constraints.0[*output as usize].place
            } else {
                place
            };
            matches!(
                own,
                Place::File(ir::RegFile::Sgpr)
                    | Place::Physical(ir::RegRange { file: ir::RegFile::Sgpr, .. })
            )
        };
        let is_divergent = |value| {
            function[inst].block().is_some_and(|block| uniformity.is_divergent_at(function, value, block))
        };
        asm.constraints
            .inputs()
            .zip(&call.args)
            .any(|(input, arg)| is_scalar(&input.place) && is_divergent(arg.value))
    })
}

/// A register for each of an asm's constraints that takes one, or why there are none.
pub fn place(
    module: &Module,
    function: &Function,
    inst: InstId,
    target: Target,
    room: Ceilings,
) -> Result<Vec<Option<Reg>>, String> {
    let call = function[inst].as_call().expect("only calls have constraints");
    let constraints = &call.as_asm().expect("the callee is asm").constraints;
    let mut demands = demands(module, constraints, module.asm_operand_types(function, inst))?;
    demands.sort_by_key(|demand| (demand.fixed.is_none(), demand.files.len(), u8::MAX - demand.dwords));

    // LLVM keeps free operands out of clobbered registers, but a named operand may be one.
    let clobbers = constraints.clobbers().filter_map(physical);
    let clobbers: Vec<Reg> =
        clobbers.flat_map(|(file, range)| range.map(move |n| Reg::new(file, n as u16, 1))).collect();
    let mut taken: Vec<(Reg, &Demand)> = Vec::new();
    let mut placed = vec![None; constraints.0.len()];
    for demand in &demands {
        let is_free = |reg: &Reg| {
            let clashes = |other: &Demand| (demand.read && other.read) || (demand.written && other.written);
            reg.index.is_multiple_of(target.tuple_alignment(reg.file, reg.dwords))
                && !taken.iter().any(|(held, other)| held.overlaps(*reg) && clashes(other))
                && (demand.fixed.is_some() || !clobbers.iter().any(|clobber| clobber.overlaps(*reg)))
        };
        let candidates = demand.files.iter().flat_map(|&file| {
            let starts = 0..(demand.room(room, file) + 1).saturating_sub(demand.dwords.into());
            starts
                .filter(|&start| demand.fixed.is_none_or(|fixed| fixed == start))
                .map(move |start| Reg::new(file, start, demand.dwords))
        });
        let no_room =
            || format!("operand {} (`{}`) has no legal place", demand.operand, constraints.0[demand.operand]);
        let reg = candidates.into_iter().find(is_free).ok_or_else(no_room)?;
        taken.push((reg, demand));
        placed[demand.operand] = Some(reg);
    }
    for (operand, constraint) in constraints.0.iter().enumerate() {
        if let Place::Tied(output) = constraint.place {
            placed[operand] = placed.get(output as usize).copied().flatten();
        }
    }
    Ok(placed)
}

fn demands(module: &Module, constraints: &Constraints, types: Vec<TypeId>) -> Result<Vec<Demand>, String> {
    let mut demands = Vec::new();
    for (operand, (constraint, ty)) in constraints.0.iter().zip(types).enumerate() {
        let unusable = |why: &str| format!("operand {operand} (`{constraint}`) {why}");
        let dwords = module.types.bits(ty).div_ceil(32);
        let (files, fixed) = match &constraint.place {
            Place::Tied(_) | Place::Immediate(_) => continue,
            Place::Named(name) if Reg::parse(name).is_some_and(Reg::is_special) => continue,
            Place::VgprOrAgpr => (&[RegFile::Vgpr, RegFile::Agpr][..], None),
            Place::File(file) => (files(*file), None),
            Place::Physical(range) if u64::from(range.count) == dwords => {
                (files(range.file), Some(range.first as u16))
            }
            Place::Physical(_) => return Err(unusable("is not as wide as its type")),
            _ => return Err(unusable("names no register")),
        };
        if constraint.indirect || !has_register_class(module, ty) {
            return Err(unusable("has a type that no register class holds"));
        }
        let written = constraint.role != Role::Input;
        let read =
            !written || constraint.is_early_clobber() || constraints.input_tied_to(operand as u32).is_some();
        demands.push(Demand { operand, files, dwords: dwords as u8, fixed, read, written });
    }
    Ok(demands)
}

fn has_register_class(module: &Module, ty: TypeId) -> bool {
    let (bits, element_bits) = (module.types.bits(ty), module.types.bits(module.types.scalar(ty)));
    let fills_tuple = bits == 16 || (bits.is_multiple_of(32) && TUPLE_WIDTHS.contains(&(bits / 32)));
    !module.types.is_aggregate(ty) && fills_tuple && [16, 32, 64].contains(&element_bits)
}

fn files(file: ir::RegFile) -> &'static [RegFile] {
    match file {
        ir::RegFile::Sgpr => &[RegFile::Sgpr],
        ir::RegFile::Vgpr => &[RegFile::Vgpr],
        ir::RegFile::Agpr => &[RegFile::Agpr],
    }
}

fn physical(place: &Place) -> Option<(RegFile, std::ops::Range<u32>)> {
    let Place::Physical(range) = place else { return None };
    Some((files(range.file)[0], range.indices()))
}

/// The module's asm bodies, each filled in with operands that meet its constraints. A body that
/// cannot be filled in is left as it is written, and so does not assemble.
pub fn bodies_with_legal_operands(module: &Module, machine: Machine) -> String {
    let [sgprs, vgprs, agprs] =
        [RegFile::Sgpr, RegFile::Vgpr, RegFile::Agpr].map(|file| machine.target.addressable(file));
    let asms =
        module.definitions().flat_map(|(_, function)| asm_calls(function).map(move |asm| (function, asm)));
    let fill = |((function, (inst, call, asm)), uid): ((_, (_, &Call, &InlineAsm)), u32)| {
        let placed = place(module, function, inst, machine.target, Ceilings { sgprs, vgprs, agprs })
            .unwrap_or_default();
        let outputs = asm.constraints.outputs().count();
        let operand = |operand: usize, _| match (placed.get(operand)?, &asm.constraints.0[operand].place) {
            (Some(reg), _) => Some(reg.to_string()),
            (None, Place::Named(name)) => Some(name.to_string()),
            (None, _) => Some(
                module.as_int(call.args.get(operand.checked_sub(outputs)?)?.value).unwrap_or(0).to_string(),
            ),
        };
        asm.expand(uid, operand).unwrap_or_else(|_| asm.text.clone()) + "\n"
    };
    asms.zip(0..).map(fill).collect()
}
