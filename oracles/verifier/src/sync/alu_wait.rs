//! The operand of `s_wait_alu`, which gfx11 calls `s_waitcnt_depctr`.

use wavecheck_isa::{Control, Opcode, Unit};

use crate::program::Step;

/// A field for each kind of work in flight. A field of 0 waits for all work of its kind.
#[derive(Clone, Copy)]
pub(super) struct AluWait(u16);

impl AluWait {
    /// `sa_sdst`: the SALU's writes of SGPRs.
    pub const SALU_SGPR: u16 = 1;
    /// `va_vcc`: the VALU's writes of VCC.
    pub const VALU_VCC: u16 = 1 << 1;
    /// `vm_vsrc`: reads of VGPRs by memory instructions.
    pub const MEMORY_SOURCES: u16 = 7 << 2;
    /// `va_sdst`: the VALU's writes of other SGPRs.
    pub const VALU_SGPR: u16 = 7 << 9;
    /// `va_vdst`: the VALU's writes of VGPRs.
    pub const VALU_VGPR: u16 = 15 << 12;
    pub const ALL: u16 =
        Self::SALU_SGPR | Self::VALU_VCC | Self::MEMORY_SOURCES | Self::VALU_SGPR | Self::VALU_VGPR;

    /// What an instruction waits for, which for most is nothing.
    pub fn of(step: &Step) -> Self {
        Self(match step.opcode() {
            Opcode::Control(Control::WaitAlu) => {
                step.inst.operands[0].imm().map_or(!0, |fields| fields as u16)
            }
            Opcode::Control(Control::WaitIdle) => 0,
            _ => !0,
        })
    }

    pub fn covers(self, fields: u16) -> bool {
        self.0 & fields == 0
    }

    /// Whether all of the VALU's writes of VGPRs have landed after an instruction. Vector memory
    /// instructions wait for them unasked.
    pub fn settles_vector_results(step: &Step) -> bool {
        matches!(step.unit(), Unit::Vmem | Unit::Lds) || Self::of(step).covers(Self::VALU_VGPR)
    }
}
