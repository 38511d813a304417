//! gfx9's wait states between instructions other than MFMAs.

use wavecheck_isa::Arch::{Cdna2, Cdna3, Cdna4};
use wavecheck_isa::{
    Control, Features, Format, Implicit, LdsCopy, Mem, Opcode, Operand, Reg, RegFile, Role, Salu, Scale,
    Select, Space, TargetSet, Traits, Unit, Unused, VFloat, VInt, VLane,
};

use super::row::Gap::Fixed;
use super::row::{Hazard, Pair, Source, when};
use crate::program::{HardwareField, Step, Use};

const GFX9: TargetSet = TargetSet::with(Features::WAIT_STATES);
/// These forward fewer results from one VALU instruction to the next than their predecessors.
const LESS_FORWARDING: TargetSet = TargetSet::of(&[Cdna3, Cdna4]);

pub(super) const HAZARDS: &[Hazard] = &[
    // The VALU writes an SGPR, and vector memory reads it.
    Hazard {
        targets: GFX9,
        trigger: |pair| {
            when(pair.later.unit() == Unit::Vmem)?;
            from_valu(pair, reads_sgpr)
        },
        gap: Fixed(5),
        source: Source::WaitStates,
        llvm: None,
    },
    // The VALU writes EXEC or a source before a DPP instruction.
    Hazard {
        targets: GFX9,
        trigger: |pair| {
            when(pair.later.inst.mods.dpp.is_some())?;
            from_valu(pair, |access| access.reg == Reg::EXEC && access.reads)
        },
        gap: Fixed(5),
        source: Source::WaitStates,
        llvm: None,
    },
    Hazard {
        targets: GFX9,
        trigger: |pair| {
            when(pair.later.inst.mods.dpp.is_some())?;
            from_valu(pair, reads_vgpr)
        },
        gap: Fixed(2),
        source: Source::WaitStates,
        llvm: None,
    },
    // The same, of the destination, which DPP keeps in the lanes that it does not write.
    Hazard {
        targets: GFX9,
        trigger: |pair| {
            when(pair.later.inst.mods.dpp.is_some())?;
            from_valu(pair, |access| access.writes && access.reg.file == RegFile::Vgpr)
        },
        gap: Fixed(0),
        source: Source::WaitStates,
        llvm: Some(Fixed(2)),
    },
    // The VALU writes VCC or EXEC, and then reads as data whether it is zero. The figure is lost from our
    // copies of the CDNA guides, and is that of the same row in the Vega guide.
    Hazard {
        targets: GFX9,
        trigger: |pair| within_valu(pair, |access| is_zero_test(pair.later, access)),
        gap: Fixed(5),
        source: Source::WaitStates,
        llvm: None,
    },
    // The VALU writes VCC before `v_div_fmas`.
    Hazard {
        targets: GFX9,
        trigger: |pair| {
            when(matches!(pair.later.opcode(), Opcode::VFloat(VFloat::DivFmasF32 | VFloat::DivFmasF64)))?;
            from_valu(pair, |access| access.reg == Reg::VCC)
        },
        gap: Fixed(4),
        source: Source::WaitStates,
        llvm: None,
    },
    // The VALU writes the SGPR that selects a lane.
    Hazard {
        targets: GFX9,
        trigger: |pair| {
            when(is_any(pair.later, &[VLane::Readlane, VLane::Writelane]))?;
            from_valu(pair, |access| access.operand == Some(2))
        },
        gap: Fixed(4),
        source: Source::WaitStates,
        llvm: None,
    },
    // The VALU writes EXEC or a source before a swap of lanes.
    Hazard {
        targets: TargetSet::of(&[Cdna4]),
        trigger: |pair| {
            when(is_any(pair.later, &[VLane::Permlane16Swap, VLane::Permlane32Swap]))?;
            from_valu(pair, |access| access.reg == Reg::EXEC)
        },
        gap: Fixed(4),
        source: Source::WaitStates,
        llvm: None,
    },
    Hazard {
        targets: TargetSet::of(&[Cdna4]),
        trigger: |pair| {
            when(is_any(pair.later, &[VLane::Permlane16Swap, VLane::Permlane32Swap]))?;
            from_valu(pair, reads_vgpr)
        },
        gap: Fixed(2),
        source: Source::WaitStates,
        llvm: None,
    },
    // The VALU writes EXEC before one lane is read or written.
    Hazard {
        targets: LESS_FORWARDING,
        trigger: |pair| {
            when(is_any(pair.later, &[VLane::Readlane, VLane::Readfirstlane, VLane::Writelane]))?;
            (pair.earlier.unit() == Unit::Valu && pair.earlier.writes_to(Reg::EXEC)).then_some(Reg::EXEC)
        },
        gap: Fixed(4),
        source: Source::WaitStates,
        llvm: None,
    },
    // The VALU writes an SGPR, and reads it as a constant.
    Hazard {
        targets: LESS_FORWARDING,
        trigger: |pair| within_valu(pair, |access| reads_sgpr(access) && !is_carry_in(pair.later, access)),
        gap: Fixed(2),
        source: Source::WaitStates,
        llvm: None,
    },
    // The same, as a carry-in.
    Hazard {
        targets: LESS_FORWARDING,
        trigger: |pair| within_valu(pair, |access| is_carry_in(pair.later, access)),
        gap: Fixed(0),
        source: Source::WaitStates,
        llvm: Some(Fixed(2)),
    },
    // The VALU writes a VGPR, and one lane of it is read. The guides name only `v_readlane_b32`.
    Hazard {
        targets: LESS_FORWARDING,
        trigger: |pair| {
            when(is_any(pair.later, &[VLane::Readlane]))?;
            within_valu(pair, is_vgpr_source)
        },
        gap: Fixed(1),
        source: Source::WaitStates,
        llvm: None,
    },
    Hazard {
        targets: LESS_FORWARDING,
        trigger: |pair| {
            when(is_any(pair.later, &[VLane::Readfirstlane]))?;
            within_valu(pair, is_vgpr_source)
        },
        gap: Fixed(0),
        source: Source::WaitStates,
        llvm: Some(Fixed(1)),
    },
    // An instruction that is not transcendental reads the result of one that is.
    Hazard {
        targets: LESS_FORWARDING,
        trigger: |pair| {
            when(is_trans(pair.earlier) && !is_trans(pair.later))?;
            within_valu(pair, reads_vgpr)
        },
        gap: Fixed(1),
        source: Source::WaitStates,
        llvm: None,
    },
    // A result goes to a part of its register. The guides count only one that is shifted to get there.
    Hazard {
        targets: LESS_FORWARDING,
        trigger: |pair| {
            when(result_field(pair.earlier).is_some_and(|first_bit| first_bit > 0))?;
            within_valu(pair, |access| reads_vgpr(access) || keeps_part_of(pair.later, access))
        },
        gap: Fixed(1),
        source: Source::WaitStates,
        llvm: None,
    },
    Hazard {
        targets: LESS_FORWARDING,
        trigger: |pair| {
            when(result_field(pair.earlier) == Some(0))?;
            within_valu(pair, |access| reads_vgpr(access) || keeps_part_of(pair.later, access))
        },
        gap: Fixed(0),
        source: Source::WaitStates,
        llvm: Some(Fixed(1)),
    },
    Hazard {
        targets: TargetSet::of(&[Cdna2, Cdna3, Cdna4]),
        trigger: dot_result,
        gap: Fixed(3),
        source: Source::Matrix,
        llvm: None,
    },
    // The SALU writes M0 before an instruction that indexes or addresses through it.
    Hazard {
        targets: GFX9,
        trigger: |pair| {
            when(pair.earlier.unit() == Unit::Salu && reads_m0_early(pair.later))?;
            pair.written(|access| access.reg == Reg::M0 && access.reads)
        },
        gap: Fixed(1),
        source: Source::WaitStates,
        llvm: None,
    },
    // The same, before a load from a buffer to LDS. The guides list only those from global memory and scratch.
    Hazard {
        targets: GFX9,
        trigger: |pair| {
            when(pair.earlier.unit() == Unit::Salu && is_buffer_copy(pair.later))?;
            pair.written(|access| access.reg == Reg::M0 && access.reads)
        },
        gap: Fixed(0),
        source: Source::WaitStates,
        llvm: Some(Fixed(1)),
    },
    // The same, before a message or a trace token that carries it.
    Hazard {
        targets: GFX9,
        trigger: |pair| {
            let sends = matches!(
                pair.later.opcode(),
                Opcode::Control(Control::Sendmsg | Control::Sendmsghalt | Control::Ttracedata)
            );
            (sends && pair.earlier.unit() == Unit::Salu && pair.earlier.writes_to(Reg::M0)).then_some(Reg::M0)
        },
        gap: Fixed(1),
        source: Source::WaitStates,
        llvm: None,
    },
    Hazard {
        targets: GFX9.without(LESS_FORWARDING),
        trigger: wide_store_data,
        gap: Fixed(1),
        source: Source::WaitStates,
        llvm: None,
    },
    Hazard {
        targets: LESS_FORWARDING,
        trigger: wide_store_data,
        gap: Fixed(2),
        source: Source::WaitStates,
        llvm: None,
    },
    Hazard {
        targets: GFX9,
        trigger: hardware_register,
        gap: Fixed(2),
        source: Source::WaitStates,
        llvm: None,
    },
];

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

fn reads_sgpr(access: &Use) -> bool {
    access.reads && access.reg.is_scalar() && access.operand.is_some()
}

fn reads_vgpr(access: &Use) -> bool {
    access.reads && access.reg.file == RegFile::Vgpr
}

fn is_vgpr_source(access: &Use) -> bool {
    reads_vgpr(access) && access.role == Role::Src
}

/// Whether an instruction reads one bit of this SGPR pair for each lane. The mask of `v_cndmask_b32`
/// counts, as section 7.2.5 of the RDNA3 guide sets it beside the carries and apart from constants.
fn is_carry_in(step: &Step, access: &Use) -> bool {
    step.reads_as_mask(access)
}

fn is_any(step: &Step, ops: &[VLane]) -> bool {
    matches!(step.opcode(), Opcode::VLane(op) if ops.contains(&op))
}

fn is_trans(step: &Step) -> bool {
    step.info.traits.contains(Traits::TRANS)
}

/// The first bit of the result, if SDWA or `op_sel` sends it to a part of its register.
fn result_field(step: &Step) -> Option<u32> {
    let mods = &step.inst.mods;
    let by_sdwa = mods.sdwa.filter(|sdwa| sdwa.dst_sel != Select::Dword).map(|sdwa| sdwa.dst_sel.field().0);
    let by_op_sel = match step.opcode() {
        // These fill the byte that the two highest bits of `op_sel` choose.
        _ if step.info.traits.contains(Traits::SEL4) && writes_small_floats(step) => {
            let first_bit = 8 * u32::from(mods.op_sel >> 2 & 3);
            // LLVM's `HasFP4DstByteSel` has those that round stochastically wait in any byte.
            let is_fp4 = matches!(step.opcode(), Opcode::ScaledCvt(cvt) if cvt.to == Format::Fp4 && cvt.scale == Scale::Stochastic);
            (first_bit > 0 || is_fp4).then_some(first_bit)
        }
        _ => (mods.op_sel & 8 != 0).then_some(16),
    };
    by_sdwa.or(by_op_sel)
}

fn writes_small_floats(step: &Step) -> bool {
    !matches!(step.opcode(), Opcode::ScaledCvt(cvt) if cvt.to.bits() > 8)
}

/// Whether this is a destination of which SDWA or `op_sel` keeps a part, and so reads it.
fn keeps_part_of(step: &Step, access: &Use) -> bool {
    let pads = step.inst.mods.sdwa.is_some_and(|sdwa| sdwa.dst_unused != Unused::Preserve);
    access.writes && access.reg.file == RegFile::Vgpr && result_field(step).is_some() && !pads
}

/// Whether this is the register behind the operand `src_vccz` or `src_execz`.
fn is_zero_test(step: &Step, access: &Use) -> bool {
    access
        .operand
        .is_some_and(|operand| matches!(step.inst.operands[usize::from(operand)], Operand::Source(_)))
}

/// As [`Pair::written`], if the writer is a VALU instruction other than an MFMA.
pub(super) fn from_valu(pair: &Pair, wanted: impl Fn(&Use) -> bool) -> Option<Reg> {
    when(pair.earlier.unit() == Unit::Valu)?;
    pair.written(wanted)
}

/// The same, if the later instruction runs on the VALU too.
fn within_valu(pair: &Pair, wanted: impl Fn(&Use) -> bool) -> Option<Reg> {
    when(pair.later.is_valu())?;
    from_valu(pair, wanted)
}

/// A dot product's result is ready at once only as the accumulator of the same operation. The guides
/// leave open whether an MFMA waits this long too, so it gets only the gap after any VALU write.
fn dot_result(pair: &Pair) -> Option<Reg> {
    let Pair { earlier, later, .. } = pair;
    when(
        earlier.info.traits.contains(Traits::DOT) && later.unit().is_vector() && later.unit() != Unit::Matrix,
    )?;
    let is_same = earlier.opcode() == later.opcode();
    from_valu(pair, |access| !(is_same && matches!(access.operand, Some(0 | 3))))
}

fn reads_m0_early(step: &Step) -> bool {
    let is_relative = matches!(
        step.opcode(),
        Opcode::Salu(Salu::MovrelsB32 | Salu::MovrelsB64 | Salu::MovreldB32 | Salu::MovreldB64)
    );
    let addresses_lds =
        matches!(step.opcode(), Opcode::LdsCopy(..) | Opcode::Mem(Mem::DsLoadAddtid | Mem::DsStoreAddtid));
    step.info.implicit_reads.contains(Implicit::M0) && (is_relative || addresses_lds) && !is_buffer_copy(step)
}

fn is_buffer_copy(step: &Step) -> bool {
    matches!(step.opcode(), Opcode::LdsCopy(LdsCopy::BufferLoad, _))
}

/// A store of more than two dwords reads its data late, unless a buffer's scalar offset delays it.
fn wide_store_data(pair: &Pair) -> Option<Reg> {
    let Pair { earlier, later, .. } = pair;
    when(earlier.unit() == Unit::Vmem)?;
    let is_delayed =
        earlier.opcode().space() == Some(Space::Buffer) && earlier.reg_as(Role::Offset).is_some();
    let data = earlier.reg_as(Role::Data).filter(|data| data.dwords > 2 && !is_delayed);
    let is_valu = later.is_valu() && later.opcode() != VInt::Nop.into();
    pair.overwritten(data.filter(|_| is_valu))
}

/// `s_setreg` is followed by another access to the same hardware register, or `s_setvskip` by a read of MODE.
fn hardware_register(pair: &Pair) -> Option<Reg> {
    if pair.earlier.opcode() == Control::Setvskip.into() {
        return (HardwareField::read_by(pair.later)?.register == HardwareField::MODE).then_some(Reg::NULL);
    }
    let later = HardwareField::written_by(pair.later).or_else(|| HardwareField::read_by(pair.later))?;
    (HardwareField::written_by(pair.earlier)?.register == later.register).then_some(Reg::NULL)
}
