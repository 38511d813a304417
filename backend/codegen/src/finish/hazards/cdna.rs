//! The wait states that gfx9 needs between two instructions.
//!
//! Where the ISA guides and LLVM differ, or a figure depends on details, the larger one is used.

use wavecheck_isa::matrix::{Element, Role};
use wavecheck_isa::{
    Access as OperandAccess, Arch, Control, Inst, Machine, Opcode, Reg, Select, Traits, Unit, VFloat, VInt,
    VLane,
};

use super::Access;
use crate::finish::code::overlap;

/// The longest gap that any later instruction may need.
pub fn reach(earlier: &Access, machine: Machine) -> u32 {
    match earlier.unit {
        Unit::Matrix => result_latency(earlier, machine.target.arch()),
        Unit::Valu if earlier.writes.iter().any(|reg| reg.is_scalar()) => 5,
        Unit::Valu if machine.target.arch() == Arch::Cdna1 || earlier.traits.contains(Traits::DOT) => 3,
        Unit::Valu => 2,
        Unit::Vmem if wide_data(earlier).is_some() => 2,
        _ if is_setreg(earlier) => 2,
        _ => earlier.writes.contains(&Reg::M0).into(),
    }
}

pub fn gap(earlier: &Access, later: &Access, machine: Machine) -> u32 {
    let arch = machine.target.arch();
    match earlier.unit {
        Unit::Matrix => after_matrix(earlier, later, arch),
        Unit::Valu => {
            after_scalar_result(earlier, later, arch).max(after_vector_result(earlier, later, arch))
        }
        Unit::Vmem if overlap(wide_data(earlier).as_slice(), &later.writes) => 2,
        _ if is_setreg(earlier) && (is_setreg(later) || later.opcode == Control::Getreg.into()) => 2,
        _ => (earlier.writes.contains(&Reg::M0)
            && (later.reads.contains(&Reg::M0) || later.unit == Unit::Control))
            .into(),
    }
}

/// Whether a result is not forwarded whole, so that CDNA3 and CDNA4 need a wait state before its use.
pub fn writes_part(inst: &Inst) -> bool {
    let info = inst.info();
    let converts_into_part =
        matches!(inst.opcode, Opcode::VCvt(_)) && info.operands[0].access == OperandAccess::ReadWrite;
    inst.mods.sdwa.is_some_and(|sdwa| sdwa.dst_sel != Select::Dword)
        || inst.mods.op_sel & 0b1100 != 0
        || info.traits.intersects(Traits::MIX | Traits::PACKED)
        || matches!(inst.opcode, Opcode::ScaledCvt(_))
        || converts_into_part
}

/// Whether the VALU forwards fewer results from one instruction to the next.
fn forwards_less(arch: Arch) -> bool {
    matches!(arch, Arch::Cdna3 | Arch::Cdna4)
}

fn is_setreg(access: &Access) -> bool {
    matches!(access.opcode, Opcode::Control(Control::Setreg | Control::SetregImm32))
}

/// Data of more than 64 bits, which a store is still reading after it has issued.
fn wide_data(access: &Access) -> Option<Reg> {
    access.data.filter(|data| data.dwords > 2)
}

fn is_lane_access(access: &Access) -> bool {
    matches!(access.opcode, Opcode::VLane(VLane::Readlane | VLane::Readfirstlane | VLane::Writelane))
}

fn is_lane_swap(access: &Access) -> bool {
    matches!(access.opcode, Opcode::VLane(VLane::Permlane16Swap | VLane::Permlane32Swap))
}

/// After a VALU instruction that writes an SGPR, VCC or EXEC.
fn after_scalar_result(earlier: &Access, later: &Access, arch: Arch) -> u32 {
    let gap_for = |reg: Reg| {
        let is_read = overlap(&[reg], &later.reads);
        let is_exec = reg.overlaps(Reg::EXEC);
        match later.opcode {
            _ if is_exec && later.is_dpp => 5,
            _ if is_exec && (later.unit == Unit::Matrix || is_lane_access(later) || is_lane_swap(later)) => 4,
            Opcode::VInt(VInt::AccvgprWrite) if is_exec && arch == Arch::Cdna1 => 4,
            _ if !is_read => 0,
            _ if later.unit == Unit::Vmem => 5,
            Opcode::VLane(VLane::Readlane | VLane::Writelane) => 4,
            Opcode::VFloat(VFloat::DivFmasF32 | VFloat::DivFmasF64) => 4,
            _ if later.is_valu() && forwards_less(arch) => 2,
            _ => 0,
        }
    };
    earlier.writes.iter().copied().filter(|reg| reg.is_scalar()).map(gap_for).max().unwrap_or(0)
}

/// After a VALU instruction that writes a VGPR or an AGPR.
fn after_vector_result(earlier: &Access, later: &Access, arch: Arch) -> u32 {
    let moves_agpr =
        |access: &Access| matches!(access.opcode, Opcode::VInt(VInt::AccvgprRead | VInt::AccvgprWrite));
    let accesses_memory = matches!(later.unit, Unit::Vmem | Unit::Lds);
    let involves = |regs: &[Reg]| earlier.writes.iter().any(|reg| reg.is_vector() && overlap(&[*reg], regs));
    let (is_read, is_written) = (involves(&later.reads), involves(&later.writes));
    let is_cdna1 = arch == Arch::Cdna1;
    let forwards = forwards_less(arch) && later.is_valu();
    let rules = [
        (is_cdna1 && moves_agpr(earlier) && accesses_memory, 1),
        (is_cdna1 && is_read && earlier.opcode == VInt::AccvgprWrite.into(), 3),
        (is_cdna1 && is_read && (moves_agpr(later) || (moves_agpr(earlier) && accesses_memory)), 2),
        (!is_cdna1 && (is_read || is_written) && earlier.traits.contains(Traits::DOT), 3),
        (is_read && (later.unit == Unit::Matrix || is_lane_swap(later)), 2),
        ((is_read || is_written) && later.is_dpp, 2),
        (forwards && is_read && is_lane_access(later), 1),
        (forwards && is_read && earlier.traits.contains(Traits::TRANS), 1),
        (forwards && (is_read || is_written) && earlier.writes_part, 1),
    ];
    rules.into_iter().filter(|&(applies, _)| applies).map(|(_, gap)| gap).max().unwrap_or(0)
}

fn passes(access: &Access) -> u32 {
    access.matrix.as_ref().map_or(0, |product| product.op.passes(&product.modifiers))
}

fn is_f64(access: &Access) -> bool {
    access.matrix.as_ref().is_some_and(|product| product.op.d == Element::F64)
}

/// How long it takes until any instruction may read or overwrite a matrix result.
fn result_latency(earlier: &Access, arch: Arch) -> u32 {
    match arch {
        _ if is_f64(earlier) && earlier.writes[0].dwords <= 2 => 9,
        _ if is_f64(earlier) => 19,
        Arch::Cdna1 => passes(earlier) + 2,
        Arch::Cdna4 => passes(earlier) + 4,
        _ => passes(earlier) + 3,
    }
}

fn after_matrix(earlier: &Access, later: &Access, arch: Arch) -> u32 {
    let result = &earlier.writes[..1];
    let accumulator = earlier.matrix_sources(|role| role == Role::C);
    if later.opcode == earlier.opcode && passes(later) == passes(earlier) {
        // A chain may accumulate in place, or into other registers, without waiting for the result.
        let feeds_product = overlap(result, &later.matrix_sources(|role| role != Role::C));
        let fits = |reg: &Reg| *reg == result[0] || !reg.overlaps(result[0]);
        if !feeds_product && later.reads.iter().all(fits) {
            return match (overlap(result, &later.reads), passes(earlier)) {
                (true, _) if is_f64(earlier) && result[0].dwords <= 2 => 4,
                (true, 2) if forwards_less(arch) => 2,
                _ => 0,
            };
        }
    }
    if later.touches(result) {
        result_latency(earlier, arch)
    } else if later.unit != Unit::Matrix && overlap(&accumulator, &later.writes) {
        // The accumulator is read pass by pass.
        if arch == Arch::Cdna2 { passes(earlier) + 3 } else { passes(earlier) - 1 }
    } else if is_f64(earlier) && later.unit != Unit::Matrix && later.unit.is_vector() {
        2
    } else {
        0
    }
}
