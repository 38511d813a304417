//! Inline floats that do not simply fill the low half of a 16-bit operand's dword.

use wavecheck_isa::{Features, Opcode, Operand, Ty, VPacked};

use crate::ops::Decoder;

impl Decoder<'_> {
    /// The dword that such a constant gives, before `op_sel` picks from it.
    pub(super) fn irregular_constant(&self, position: usize) -> Option<u64> {
        let (operand, target) = (self.operand(position), self.machine.target);
        let (bits, ty) = (operand.imm()? as u64 & 0xffff, self.inst.operand_type(position));
        let is_inline_float = operand.is_inline(ty) && !Operand::Imm((bits as i16).into()).is_inline(Ty::I32);
        if !is_inline_float || !target.has(Features::SPLAT_CONSTANTS) {
            return None;
        }
        match (self.inst.opcode, ty) {
            (
                Opcode::VPacked(VPacked::Dot2cF32F16 | VPacked::Dot2cF32Bf16 | VPacked::Dot2F32Bf16),
                Ty::PkF16 | Ty::PkBf16,
            ) => Some(bits << 16 | bits),
            // The constant is an f32, whose high half is the bf16.
            (Opcode::VPacked(_), Ty::PkBf16) | (_, Ty::Bf16) if target.has(Features::DWORD_SCALARS) => {
                Some(bits << 16)
            }
            _ => None,
        }
    }
}
