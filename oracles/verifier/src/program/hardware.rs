//! The operand of `s_getreg_b32` and `s_setreg_b32`.

use std::ops::Range;

use wavecheck_isa::{Control, Opcode};

use super::Step;

/// Some bits of a hardware register.
pub(crate) struct HardwareField {
    pub register: u8,
    pub bits: Range<u8>,
}

impl HardwareField {
    pub const MODE: u8 = 1;
    pub const STATUS: u8 = 2;
    pub const SCRATCH_BASE_LO: u8 = 20;
    pub const SCRATCH_BASE_HI: u8 = 21;
    // The rest have these numbers from gfx12 on.
    pub const STATE_PRIV: u8 = 4;
    pub const EXCP_FLAG_PRIV: u8 = 17;
    pub const EXCP_FLAG_USER: u8 = 18;

    pub fn is_scratch_base(&self) -> bool {
        [Self::SCRATCH_BASE_LO, Self::SCRATCH_BASE_HI].contains(&self.register)
    }

    pub fn written_by(step: &Step) -> Option<Self> {
        let Opcode::Control(Control::Setreg | Control::SetregImm32) = step.opcode() else { return None };
        step.inst.operands[0].imm().map(Self::decode)
    }

    pub fn read_by(step: &Step) -> Option<Self> {
        let Opcode::Control(Control::Getreg) = step.opcode() else { return None };
        step.inst.operands[1].imm().map(Self::decode)
    }

    fn decode(field: i64) -> Self {
        let (first, width) = ((field >> 6 & 31) as u8, (field >> 11 & 31) as u8 + 1);
        Self { register: (field & 63) as u8, bits: first..first + width }
    }
}
