//! The code that starts and ends a function.

use wavecheck_isa::Operand::{Imm, Off};
use wavecheck_isa::{Control, Features, Inst, Machine, Modifiers, Opcode, Reg, Salu, Space, VLane, Width};

use super::Frame;
use super::slots::{Direction, Slots, push};
use crate::abi::{FRAME_POINTER, STACK_BUFFER, STACK_POINTER, StackSource, is_callee_saved};
use crate::finish::Item;
use crate::mir::Allocated;

/// SGPRs reach memory through the lanes of this register, which is put back afterwards.
const COURIER: Reg = Reg::vgpr(0);
/// `hwreg(HW_REG_FLAT_SCR_LO)` and `hwreg(HW_REG_FLAT_SCR_HI)`.
const FLAT_SCRATCH_FIELDS: [i64; 2] = [20 | 31 << 11, 21 | 31 << 11];

/// Sets up an entry point's stack, if it has one, and asks the hardware for what that takes.
pub fn set_up_stack(frame: &mut Frame, slots: &Slots, out: &mut Vec<Item>) {
    let Some(dispatch) =
        frame.dispatch.as_mut().filter(|_| slots.frame_bytes > 0 || slots.moves_stack_pointer)
    else {
        return;
    };
    dispatch.entry.inputs.private_segment = true;
    dispatch.entry.dispatch_sgprs = dispatch.sgprs_with_stack();
    match dispatch.stack.zip(slots.buffer) {
        Some((StackSource::Kernel { wave_offset, flat_scratch_init }, buffer)) => {
            match flat_scratch_init {
                Some(init) if slots.machine.has(Features::FLAT_SCRATCH_BY_SETREG) => {
                    add_offset(out, init, init, wave_offset);
                    for (field, half) in FLAT_SCRATCH_FIELDS.into_iter().zip(init.parts()) {
                        push(out, Control::Setreg, [Imm(field), half.into()]);
                    }
                }
                Some(init) => add_offset(out, Reg::FLAT_SCRATCH, init, wave_offset),
                None => {}
            }
            if buffer != STACK_BUFFER {
                push(out, Salu::MovB64, [buffer.slice(2, 2).into(), STACK_BUFFER.slice(2, 2).into()]);
            }
            add_offset(out, buffer, STACK_BUFFER, wave_offset);
        }
        Some((StackSource::Shader { wave_offset, table, offset_in_table }, buffer)) => {
            push(out, Control::Getpc, [buffer.slice(0, 2).into()]);
            push(out, Salu::MovB32, [buffer.part(0).into(), table.into()]);
            let load = Inst::new(
                Opcode::load(Space::Scalar, Width::B128),
                [buffer.into(), buffer.slice(0, 2).into(), Off],
            );
            out.push(Item::Inst(
                load.with_mods(Modifiers { offset: offset_in_table, ..Modifiers::default() }),
            ));
            add_offset(out, buffer, buffer, wave_offset);
        }
        None => {}
    }
    if slots.moves_stack_pointer {
        push(out, Salu::MovB32, [STACK_POINTER.into(), Imm(slots.scaled(slots.frame_bytes))]);
    }
}

/// Adds to the address in the first two dwords of `from`.
fn add_offset(out: &mut Vec<Item>, to: Reg, from: Reg, offset: Reg) {
    push(out, Salu::AddU32, [to.part(0).into(), from.part(0).into(), offset.into()]);
    push(out, Salu::AddcU32, [to.part(1).into(), from.part(1).into(), Imm(0)]);
}

/// The registers that a callable function puts back for its caller, each with its slot.
pub struct Saves {
    /// Callee-saved vector registers, of which only active lanes change.
    active_lanes: Vec<(Reg, u32)>,
    /// VGPRs that are written whatever EXEC is.
    all_lanes: Vec<(Reg, u32)>,
    /// As many SGPRs to a slot as it has lanes.
    scalars: Vec<(Vec<Reg>, u32)>,
    courier_slot: u32,
}

impl Saves {
    pub fn new(frame: &Frame, machine: Machine, code: &Allocated, start: u32) -> Self {
        let reserved = frame.reserved();
        let is_saved = |&reg: &Reg| {
            is_callee_saved(machine.target, reg) && !reserved.overlaps(reg) && !code.lane_vgprs.contains(&reg)
        };
        let (mut scalars, vectors): (Vec<_>, Vec<_>) =
            code.written.iter().filter(is_saved).partition(|reg| reg.is_scalar());
        scalars.extend(frame.moves_stack_pointer().then_some(FRAME_POINTER));
        let mut offsets = (start..).step_by(4);
        Self {
            active_lanes: vectors.into_iter().zip(&mut offsets).collect(),
            all_lanes: code.lane_vgprs.iter().copied().zip(&mut offsets).collect(),
            scalars: scalars
                .chunks(machine.lanes() as usize)
                .map(<[Reg]>::to_vec)
                .zip(&mut offsets)
                .collect(),
            courier_slot: offsets.next().unwrap_or(start),
        }
    }

    /// The offset after the last slot.
    pub fn end(&self) -> u32 {
        self.courier_slot + if self.scalars.is_empty() { 0 } else { 4 }
    }

    pub fn write_prologue(&self, slots: &Slots, out: &mut Vec<Item>) {
        self.transfer(slots, out, Direction::Store);
        if slots.moves_stack_pointer {
            push(out, Salu::MovB32, [FRAME_POINTER.into(), STACK_POINTER.into()]);
            push(
                out,
                Salu::AddI32,
                [STACK_POINTER.into(), STACK_POINTER.into(), Imm(slots.scaled(slots.frame_bytes))],
            );
        }
    }

    pub fn write_epilogue(&self, slots: &Slots, out: &mut Vec<Item>) {
        if slots.moves_stack_pointer {
            push(out, Salu::MovB32, [STACK_POINTER.into(), FRAME_POINTER.into()]);
        }
        self.transfer(slots, out, Direction::Load);
    }

    /// At both ends of a function the stack pointer is at the start of the frame, and VCC is free.
    fn transfer(&self, slots: &Slots, out: &mut Vec<Item>, direction: Direction) {
        let slots = Slots { base: Some(STACK_POINTER), ..*slots };
        self.active_lanes.iter().for_each(|&(reg, offset)| slots.transfer(out, direction, reg, offset));
        if self.all_lanes.is_empty() && self.scalars.is_empty() {
            return;
        }
        let (exec, saved_exec) = (slots.machine.exec().into(), slots.machine.vcc().into());
        push(out, slots.by_wave([Salu::OrSaveexecB32, Salu::OrSaveexecB64]), [saved_exec, Imm(-1)]);
        self.all_lanes.iter().for_each(|&(reg, offset)| slots.transfer(out, direction, reg, offset));
        if !self.scalars.is_empty() {
            slots.transfer(out, Direction::Store, COURIER, self.courier_slot);
            self.scalars
                .iter()
                .for_each(|(regs, offset)| transfer_scalars(&slots, out, direction, regs, *offset));
            slots.transfer(out, Direction::Load, COURIER, self.courier_slot);
        }
        push(out, slots.by_wave([Salu::MovB32, Salu::MovB64]), [exec, saved_exec]);
    }
}

fn transfer_scalars(slots: &Slots, out: &mut Vec<Item>, direction: Direction, regs: &[Reg], offset: u32) {
    let lanes = regs.iter().zip(0..).map(|(&reg, lane)| (reg.into(), Imm(lane)));
    if direction == Direction::Store {
        lanes.for_each(|(reg, lane)| push(out, VLane::Writelane, [COURIER.into(), reg, lane]));
        slots.transfer(out, direction, COURIER, offset);
    } else {
        slots.transfer(out, direction, COURIER, offset);
        lanes.for_each(|(reg, lane)| push(out, VLane::Readlane, [reg, COURIER.into(), lane]));
    }
}
