//! Faults in physical code, and in what the frames are told about it.

use wavecheck_isa::{Control, Inst, Opcode, Operand, Reg, Salu, VInt};

use super::Rewrite::Allocated as Spoil;
use super::{Fault, fault};
use crate::mir::{Allocated, Item, RegSet};

pub const FAULTS: &[Fault] = &[
    fault("lost-carry", "the high half of a scalar sum ignores the carry", Spoil(lose_carry)),
    fault("logical-for-arithmetic-shift", "a signed shift brings in zeros", Spoil(shift_in_zeros)),
    fault(
        "copy-clobbers-scc",
        "a scalar copy between a compare and its select changes SCC",
        Spoil(copy_with_or),
    ),
    fault(
        "gfx908-direct-agpr-copy",
        "a copy between AGPRs skips the VGPR that it needs",
        Spoil(copy_agprs_directly),
    ),
    fault("high-lanes-not-restored", "only the low half of EXEC is set", Spoil(set_half_of_exec)),
    fault("empty-block-not-skipped", "a block runs although no lane is in it", Spoil(drop_skips)),
    fault("dropped-barrier", "waves do not wait for one another", Spoil(drop_barriers)),
    fault("misplaced-pin", "a pin is reported as honoured, but its value is elsewhere", Spoil(misplace_pins)),
    fault(
        "callee-saves-lost",
        "a function does not save the registers that it writes",
        Spoil(|code| code.written = RegSet::default()),
    ),
    fault(
        "inactive-lanes-lost",
        "a VGPR that holds spilled SGPRs is saved only in active lanes",
        Spoil(|code| code.lane_vgprs.clear()),
    ),
    fault(
        "spill-area-too-small",
        "the frame has room for half the spills",
        Spoil(|code| code.spill_bytes = code.spill_bytes / 8 * 4),
    ),
];

fn items(code: &mut Allocated) -> impl Iterator<Item = &mut Item> {
    code.blocks.values_mut().flat_map(|block| &mut block.items)
}

fn insts_with(code: &mut Allocated, opcode: impl Into<Opcode>) -> impl Iterator<Item = &mut Inst> {
    let opcode = opcode.into();
    items(code).filter_map(move |item| match item {
        Item::Inst(inst) if inst.opcode == opcode => Some(inst),
        _ => None,
    })
}

fn lose_carry(code: &mut Allocated) {
    insts_with(code, Salu::AddcU32).for_each(|inst| inst.opcode = Salu::AddU32.into());
}

fn shift_in_zeros(code: &mut Allocated) {
    insts_with(code, VInt::AshrrevI32).for_each(|inst| inst.opcode = VInt::LshrrevB32.into());
}

/// Before each scalar select, one of its sources is copied onto itself.
fn copy_with_or(code: &mut Allocated) {
    let copy_before = |item: &Item| match item {
        Item::Inst(inst) if inst.opcode == Salu::CselectB32.into() => {
            let source = Operand::Reg(inst.sources().iter().find_map(|source| source.reg())?);
            Some(Item::Inst(Inst::new(Salu::OrB32, [source, source, Operand::Imm(0)])))
        }
        _ => None,
    };
    for block in code.blocks.values_mut() {
        block.items =
            block.items.drain(..).flat_map(|item| copy_before(&item).into_iter().chain([item])).collect();
    }
}

fn copy_agprs_directly(code: &mut Allocated) {
    let mut last_read: Option<(Operand, Operand)> = None;
    for item in items(code) {
        let Item::Inst(inst) = item else { continue };
        if let Some((relay, source)) = last_read
            && inst.opcode == VInt::AccvgprWrite.into()
            && inst.operands[1] == relay
        {
            inst.operands[1] = source;
        }
        last_read = (inst.opcode == VInt::AccvgprRead.into()).then(|| (inst.operands[0], inst.operands[1]));
    }
}

fn set_half_of_exec(code: &mut Allocated) {
    for inst in insts_with(code, Salu::MovB64).filter(|inst| inst.operands[0] == Reg::EXEC.into()) {
        if let Some(mask) = inst.operands[1].reg() {
            *inst = Inst::new(Salu::MovB32, [Reg::EXEC_LO.into(), mask.part(0).into()]);
        }
    }
}

fn drop_skips(code: &mut Allocated) {
    for (id, block) in &mut code.blocks {
        let goes_forward = |inst: &Inst| inst.operands[0].imm() > Some(id.as_u32().into());
        block.terminators.retain(|inst| !(inst.opcode == Control::CbranchExecz.into() && goes_forward(inst)));
    }
}

fn drop_barriers(code: &mut Allocated) {
    let barriers = [Control::Barrier, Control::BarrierSignal, Control::BarrierWait].map(Opcode::from);
    for block in code.blocks.values_mut() {
        block.items.retain(|item| !matches!(item, Item::Inst(inst) if barriers.contains(&inst.opcode)));
    }
}

fn misplace_pins(code: &mut Allocated) {
    for item in items(code) {
        if let Item::PinMarker { reg, .. } = item {
            reg.index = reg.index.saturating_sub(2);
        }
    }
}
