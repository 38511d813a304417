//! The calling convention of `ccc`, `fastcc` and `coldcc`.

use wavecheck_isa::{Agprs, Features, Reg, RegFile, Target};

use crate::mir::RegSet;

/// The buffer that holds the stack, on targets without architected flat scratch.
pub const STACK_BUFFER: Reg = Reg::sgprs(0, 4);
pub const RETURN_ADDRESS: Reg = Reg::sgprs(30, 2);
/// The end of the stack, which grows upwards. In a buffer it counts the bytes of the whole wave.
pub const STACK_POINTER: Reg = Reg::sgpr(32);
pub const FRAME_POINTER: Reg = Reg::sgpr(33);
/// All three ids, ten bits each.
pub const WORKITEM_IDS: Reg = Reg::vgpr(31);
/// A larger result goes through memory, whose address is a hidden first argument.
pub const RETURN_VGPRS: usize = 32;
pub const STACK_ALIGN: u32 = 16;

/// The SGPRs between the stack buffer and this one hold the implicit inputs, needed or not.
const FIRST_FREE_SGPR: u16 = 16;

/// Where one dword of an argument is passed.
#[derive(Clone, Copy, Debug)]
pub enum Slot {
    Reg(Reg),
    /// Bytes past the caller's stack pointer, where the callee's frame begins.
    Stack(u32),
}

/// Gives out the slots of a call's arguments, in order.
pub struct ArgumentSlots {
    next_sgpr: u16,
    next_vgpr: u16,
    pub stack_bytes: u32,
}

impl ArgumentSlots {
    pub fn new(target: Target) -> Self {
        let next_sgpr = if target.has(Features::ARCHITECTED_FLAT_SCRATCH) { 0 } else { FIRST_FREE_SGPR };
        Self { next_sgpr, next_vgpr: 0, stack_bytes: 0 }
    }

    /// An `inreg` dword takes an SGPR while there is one, and then is like any other.
    pub fn dword(&mut self, inreg: bool) -> Slot {
        if inreg && self.next_sgpr < RETURN_ADDRESS.index {
            let reg = Reg::sgpr(self.next_sgpr);
            self.next_sgpr = if reg.end() == STACK_BUFFER.end() { FIRST_FREE_SGPR } else { reg.end() };
            Slot::Reg(reg)
        } else if self.next_vgpr < WORKITEM_IDS.index {
            self.next_vgpr += 1;
            Slot::Reg(Reg::vgpr(self.next_vgpr - 1))
        } else {
            Slot::Stack(self.stack(4, 4))
        }
    }

    /// Room on the stack, as a `byval` argument takes.
    pub fn stack(&mut self, bytes: u32, align: u32) -> u32 {
        let offset = self.stack_bytes.next_multiple_of(align.max(4));
        self.stack_bytes = offset + bytes.next_multiple_of(4);
        offset
    }
}

/// Whether a function must leave a single register as it found it.
pub fn is_callee_saved(target: Target, reg: Reg) -> bool {
    let in_odd_eight = reg.index / 8 % 2 == 1;
    match (reg.file, reg.index) {
        (RegFile::Sgpr, 32..96) => !in_odd_eight,
        (RegFile::Sgpr, 96..Reg::FIRST_SPECIAL) => true,
        (RegFile::Vgpr, 40..256) => in_odd_eight,
        (RegFile::Agpr, 32..) => target.facts().agprs == Agprs::Unified,
        _ => false,
    }
}

/// The numbered registers that a call may change.
pub fn caller_saved(target: Target) -> RegSet {
    let file = |file| (0..target.addressable(file)).map(move |index| Reg::new(file, index, 1));
    let is_stack_buffer =
        |reg: Reg| !target.has(Features::ARCHITECTED_FLAT_SCRATCH) && STACK_BUFFER.contains(reg);
    let all = RegFile::ALL.into_iter().flat_map(file);
    all.filter(|&reg| !is_callee_saved(target, reg) && !is_stack_buffer(reg)).collect()
}
