//! The VALU instructions that gfx10 and later need between two instructions.

use wavecheck_isa::matrix::{Element, Inputs, Role};
use wavecheck_isa::{Arch, Errata, Machine, Opcode, Reg, Traits, Unit, VLane};

use super::{Access, Gap, Product};
use crate::finish::code::{Regs, overlap};

/// Where hardware does not wait for it, a transcendental result is safe to use after this many VALU instructions.
const TRANSCENDENTAL_LATENCY: u32 = 6;

/// The longest gap that any later instruction may need.
pub fn reach(earlier: &Access, machine: Machine) -> u32 {
    gap_before_unknown(earlier, machine).distance
}

pub fn gap_before_unknown(earlier: &Access, machine: Machine) -> Gap {
    let is_transcendental = earlier.traits.contains(Traits::TRANS);
    let distance = match (earlier.unit, machine.target.arch()) {
        (Unit::Matrix, arch) => overlapped_slots(earlier, arch) + 1,
        (Unit::Valu, _) if is_transcendental && machine.suffers(Errata::TRANS_USE) => {
            return Gap { distance: TRANSCENDENTAL_LATENCY, is_dependency: true };
        }
        (Unit::Valu, Arch::Cdna5) if is_transcendental => 1,
        (Unit::Valu, _) => overlap(&earlier.writes, &[Reg::EXEC]).into(),
        _ => 0,
    };
    Gap { distance, is_dependency: false }
}

pub fn gap(earlier: &Access, later: &Access, machine: Machine) -> Gap {
    let full = gap_before_unknown(earlier, machine);
    let vectors = |regs: &[Reg]| regs.iter().copied().filter(|reg| reg.is_vector()).collect::<Regs>();
    let result = vectors(&earlier.writes);
    let distance = match (earlier.unit, later.unit) {
        (Unit::Matrix, Unit::Matrix) if overlap(&result, &later.matrix_sources(|role| role != Role::C)) => {
            full.distance
        }
        (Unit::Matrix, Unit::Valu) => {
            let overwrites_input = overlap(&earlier.matrix_sources(|role| role != Role::C), &later.writes);
            if later.touches(&result) || overwrites_input { full.distance - 1 } else { 0 }
        }
        (Unit::Valu, Unit::Valu | Unit::Matrix) if earlier.traits.contains(Traits::TRANS) => {
            let overwrites_input = !full.is_dependency && overlap(&vectors(&earlier.reads), &later.writes);
            if overlap(&result, &later.reads) || overwrites_input { full.distance } else { 0 }
        }
        (Unit::Valu, Unit::Valu) if is_permlane(later.opcode) => full.distance,
        _ => 0,
    };
    Gap { distance, ..full }
}

pub fn is_permlane(opcode: Opcode) -> bool {
    use VLane::{MbcntHi, MbcntLo, Readfirstlane, Readlane, Writelane};
    matches!(opcode, Opcode::VLane(op) if !matches!(op, Readfirstlane | Readlane | Writelane | MbcntLo | MbcntHi))
}

/// How many VALU instructions can issue while a matrix instruction is still at work.
fn overlapped_slots(access: &Access, arch: Arch) -> u32 {
    let Some(Product { op, modifiers, .. }) = access.matrix.as_ref().filter(|_| arch == Arch::Cdna5) else {
        return 0;
    };
    let elements = op.elements(modifiers);
    let dense = match op.inputs {
        Inputs::Fixed(Element::F32, _) => 0,
        Inputs::Iu8 | Inputs::Iu4 => 8,
        Inputs::F8f6f4 if elements.iter().any(|element| element.bits() == 8) => 8,
        _ => 4,
    };
    dense >> u32::from(op.sparse)
}
