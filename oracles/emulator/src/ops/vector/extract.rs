//! Taking an operand's value out of its register's bits.

use wavecheck_isa::Half;

use crate::alu::Ty;
use crate::word::low_bits;

/// Field selection, extension, `abs` and `neg`, in one formula that has no branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Extract {
    /// Shifting left by `up`, then right with the sign by `down`, leaves the field sign-extended.
    up: u8,
    down: u8,
    /// First, each 16-bit half is taken from this offset. Usually `None`.
    pub halves: Option<[u8; 2]>,
    keep: u64,
    pub flip: u64,
}

impl Extract {
    /// A value of a type, from bit `offset` on.
    pub fn whole(ty: Ty, offset: u32) -> Self {
        Self::field(ty, (offset, ty.bits()), false)
    }

    /// A field as a value of a type. One narrower than the type is extended by its sign if `extends`.
    pub fn field(ty: Ty, (offset, width): (u32, u32), extends: bool) -> Self {
        let width = width.min(ty.bits());
        let keep = match (width < ty.bits() && !extends, ty.is_signed()) {
            (true, _) => low_bits(width),
            (false, true) => u64::MAX,
            (false, false) => low_bits(ty.bits()),
        };
        Self { up: (64 - offset - width) as u8, down: (64 - width) as u8, halves: None, keep, flip: 0 }
    }

    /// Two 16-bit values, each from the high half of the register or not.
    pub fn pair(is_high: [bool; 2], abs: bool, neg: [bool; 2]) -> Self {
        Self {
            halves: (is_high != [false, true]).then_some(is_high.map(|is_high| 16 * u8::from(is_high))),
            keep: if abs { 0x7fff_7fff } else { 0xffff_ffff },
            flip: u64::from(neg[0]) << 15 | u64::from(neg[1]) << 31,
            ..Self::whole(Ty::U32, 0)
        }
    }

    pub fn with_sign(self, ty: Ty, abs: bool, neg: bool) -> Self {
        let sign = |applies: bool| u64::from(applies) << (ty.bits() - 1);
        Self { keep: self.keep & !sign(abs), flip: sign(neg), ..self }
    }

    /// The half of a dword that holds the whole field, if one does.
    pub fn half(self) -> Option<Half> {
        match (self.down - self.up, 64 - self.up) {
            (_, ..=16) => Some(Half::Lo),
            (16.., ..=32) => Some(Half::Hi),
            _ => None,
        }
    }

    /// Everything but `halves` and `flip`. It moves undefined bits as it does the bits themselves.
    #[inline(always)]
    pub fn cut(self, bits: u64) -> u64 {
        (bits.wrapping_shl(self.up.into()) as i64).wrapping_shr(self.down.into()) as u64 & self.keep
    }

    #[inline(always)]
    pub fn pick_halves(bits: u64, [low, high]: [u8; 2]) -> u64 {
        bits.wrapping_shr(low.into()) & 0xffff | (bits.wrapping_shr(high.into()) & 0xffff) << 16
    }
}
