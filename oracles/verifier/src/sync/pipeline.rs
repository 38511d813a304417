//! gfx9's wait states between instructions other than MFMAs. The figures are LLVM's.

use wavecheck_isa::{
    Control, Implicit, Mem, Opcode, Reg, RegFile, Role, Salu, Select, Space, Target, Traits, Unit, VFloat,
    VInt, VLane,
};

use super::hazards::{Gap, Pair};
use crate::program::{Step, Use};

/// The longest gap that a rule here or in [`super::mfma`] asks for after an instruction.
pub(super) fn reach(step: &Step) -> u8 {
    match step.unit() {
        Unit::Valu if step.writes().any(|access| access.reg.is_scalar()) => 5,
        Unit::Valu => 3,
        Unit::Vmem | Unit::Control => 2,
        Unit::Salu => step.writes_to(Reg::M0).into(),
        _ => 0,
    }
}

pub(super) fn gap(pair: &Pair) -> Option<Gap> {
    match pair.earlier.unit() {
        Unit::Valu => after_valu(pair).max(after_valu_on_gfx942(pair)).max(after_dot(pair)),
        Unit::Salu => {
            pair.after_write(1, |access| access.reg == Reg::M0 && access.reads && reads_m0_early(pair.later))
        }
        Unit::Vmem => after_wide_store(pair),
        Unit::Control => after_setreg(pair),
        _ => None,
    }
}

fn reads_sgpr(access: &Use) -> bool {
    access.reads && access.reg.is_scalar() && access.operand.is_some()
}

fn reads_vgpr(access: &Use) -> bool {
    access.reads && access.reg.file == RegFile::Vgpr
}

fn after_valu(pair: &Pair) -> Option<Gap> {
    let later = pair.later;
    match later.opcode() {
        _ if later.unit() == Unit::Vmem => pair.after_write(5, reads_sgpr),
        _ if later.inst.mods.dpp.is_some() => pair
            .after_write(5, |access| access.reg == Reg::EXEC && access.reads)
            .or(pair.after_write(2, reads_vgpr)),
        Opcode::VFloat(VFloat::DivFmasF32 | VFloat::DivFmasF64) => {
            pair.after_write(4, |access| access.reg == Reg::VCC)
        }
        Opcode::VLane(VLane::Readlane | VLane::Writelane) => {
            pair.after_write(4, |access| access.operand == Some(2))
        }
        Opcode::VLane(VLane::Permlane16Swap | VLane::Permlane32Swap) => {
            pair.after_write(4, |access| access.reg == Reg::EXEC).or(pair.after_write(2, reads_vgpr))
        }
        _ => None,
    }
}

/// gfx942 and gfx950 forward fewer results than their predecessors.
fn after_valu_on_gfx942(pair: &Pair) -> Option<Gap> {
    let Pair { earlier, later, .. } = pair;
    if pair.target() < Target::Gfx942 || !later.is_valu() {
        return None;
    }
    let is_trans = |step: &Step| step.info.traits.contains(Traits::TRANS);
    let mods = &earlier.inst.mods;
    let writes_part = mods.sdwa.is_some_and(|sdwa| sdwa.dst_sel != Select::Dword) || mods.op_sel & 8 != 0;
    let reads_lane = matches!(later.opcode(), Opcode::VLane(VLane::Readlane | VLane::Readfirstlane));
    let is_late = is_trans(earlier) && !is_trans(later) || writes_part || reads_lane;
    let crosses_lanes = reads_lane || later.opcode() == VLane::Writelane.into();
    let by_exec = (crosses_lanes && earlier.writes_to(Reg::EXEC)).then_some((4, Reg::EXEC));
    let by_sgpr = pair.after_write(2, |access| reads_sgpr(access) || access.reads && access.reg == Reg::VCC);
    by_exec
        .or(by_sgpr)
        .or(pair.after_write(1, |access| is_late && reads_vgpr(access) && access.role == Role::Src))
}

/// A dot product's result is ready at once only as the accumulator of the same operation. The guides
/// leave open whether an MFMA waits this long too, so it gets only the gap after any VALU write.
fn after_dot(pair: &Pair) -> Option<Gap> {
    let Pair { earlier, later, .. } = pair;
    if pair.target() == Target::Gfx908
        || !earlier.info.traits.contains(Traits::DOT)
        || later.unit() == Unit::Matrix
    {
        return None;
    }
    let is_same = earlier.opcode() == later.opcode();
    let is_accumulator = |access: &Use| is_same && matches!(access.operand, Some(0 | 3));
    pair.after_write(3, |access| later.unit().is_vector() && !is_accumulator(access))
}

fn reads_m0_early(step: &Step) -> bool {
    let is_relative = matches!(
        step.opcode(),
        Opcode::Salu(Salu::MovrelsB32 | Salu::MovrelsB64 | Salu::MovreldB32 | Salu::MovreldB64)
    );
    let addresses_lds =
        matches!(step.opcode(), Opcode::LdsCopy(..) | Opcode::Mem(Mem::DsLoadAddtid | Mem::DsStoreAddtid));
    step.info.implicit_reads.contains(Implicit::M0) && (is_relative || addresses_lds)
}

/// A store of more than two dwords reads its data late, unless a buffer's scalar offset delays it.
fn after_wide_store(pair: &Pair) -> Option<Gap> {
    let Pair { earlier, later, .. } = pair;
    let is_delayed =
        earlier.opcode().space() == Some(Space::Buffer) && earlier.reg_as(Role::Offset).is_some();
    let data = earlier.reg_as(Role::Data).filter(|data| data.dwords > 2 && !is_delayed);
    let is_valu = later.is_valu() && later.opcode() != VInt::Nop.into();
    pair.before_overwrite(if pair.target() < Target::Gfx942 { 1 } else { 2 }, data.filter(|_| is_valu))
}

fn after_setreg(pair: &Pair) -> Option<Gap> {
    let register = |step: &Step, is_later: bool| match step.opcode() {
        Opcode::Control(Control::Setreg | Control::SetregImm32) => {
            step.inst.operands[0].imm().map(|field| field & 63)
        }
        Opcode::Control(Control::Getreg) if is_later => step.inst.operands[1].imm().map(|field| field & 63),
        _ => None,
    };
    (register(pair.earlier, false)? == register(pair.later, true)?).then_some((2, Reg::NULL))
}
