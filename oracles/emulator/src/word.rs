//! Values whose bits are each defined or not, and how operations pass that on.
//!
//! Every operation is sound: a bit that it calls defined has the same value whatever the undefined
//! input bits hold. Results never depend on `undefined`, so where it is a constant zero the
//! optimiser is left with plain integer code.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

/// Up to 64 bits. Narrower values are zero- or sign-extended, their undefined bits alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word {
    pub bits: u64,
    /// The bits whose value means nothing.
    pub undefined: u64,
}

/// The lowest `count` bits, for a count up to 64.
#[inline(always)]
pub(crate) const fn low_bits(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// All ones if `condition` holds, else zero.
#[inline(always)]
const fn all_if(condition: bool) -> u64 {
    (condition as u64).wrapping_neg()
}

impl Word {
    pub const ZERO: Self = Self::known(0);
    pub const UNDEFINED: Self = Self { bits: 0, undefined: u64::MAX };

    #[inline(always)]
    pub const fn known(bits: u64) -> Self {
        Self { bits, undefined: 0 }
    }

    /// A result that is undefined throughout if any bit of `inputs` is.
    #[inline(always)]
    pub fn strict<const N: usize>(inputs: [Word; N], bits: u64) -> Self {
        let mut undefined = 0;
        for input in inputs {
            undefined |= input.undefined;
        }
        Self { bits, undefined: all_if(undefined != 0) }
    }

    #[inline(always)]
    fn truth(value: bool, undefined: bool) -> Self {
        Self { bits: value.into(), undefined: undefined.into() }
    }

    /// The value, if every bit is defined.
    #[inline(always)]
    pub fn defined(self) -> Option<u64> {
        (self.undefined == 0).then_some(self.bits)
    }

    /// Applies a function that only moves, copies or clears bits.
    #[inline(always)]
    pub fn rearrange(self, function: impl Fn(u64) -> u64) -> Self {
        Self { bits: function(self.bits), undefined: function(self.undefined) }
    }

    /// The lowest `width` bits, zero-extended.
    #[inline(always)]
    pub fn low(self, width: u32) -> Self {
        self & low_bits(width)
    }

    /// The lowest `width` bits, from 1 to 64 of them, sign-extended.
    #[inline(always)]
    pub fn signed(self, width: u32) -> Self {
        (self << (64 - width)).sar(64 - width)
    }

    #[inline(always)]
    pub fn field(self, offset: u32, width: u32) -> Self {
        (self >> offset).low(width)
    }

    #[inline(always)]
    pub fn bit(self, index: u32) -> Self {
        self.field(index, 1)
    }

    /// Replaces a field with the low bits of `value`.
    #[inline(always)]
    pub fn with_field(self, offset: u32, width: u32, value: Word) -> Self {
        self & !(low_bits(width) << offset) | value.low(width) << offset
    }

    /// Shifts right, copying the sign.
    #[inline(always)]
    pub fn sar(self, count: u32) -> Self {
        self.rearrange(|bits| ((bits as i64) >> count) as u64)
    }

    /// Applies a function chosen by `selector`, such as a shift by that amount.
    #[inline(always)]
    pub fn choose(selector: Word, function: impl FnOnce(u32) -> Word) -> Self {
        let result = function(selector.bits as u32);
        Self { undefined: result.undefined | all_if(selector.undefined != 0), ..result }
    }

    /// Takes bits from `ones` where this has a one, and from `zeros` elsewhere.
    #[inline(always)]
    pub fn blend(self, ones: Word, zeros: Word) -> Self {
        let pick = |ones: u64, zeros: u64| self.bits & ones | !self.bits & zeros;
        let may_differ = (ones.bits ^ zeros.bits) | ones.undefined | zeros.undefined;
        let undefined = pick(ones.undefined, zeros.undefined) | self.undefined & may_differ;
        Self { bits: pick(ones.bits, zeros.bits), undefined }
    }

    /// Picks `then` if this truth value is 1, and `otherwise` if it is 0.
    #[inline(always)]
    pub fn select(self, then: Word, otherwise: Word) -> Self {
        let undefined = self.signed(1).blend(then, otherwise).undefined;
        Self { bits: if self.bits & 1 != 0 { then.bits } else { otherwise.bits }, undefined }
    }

    /// The least that this can be, taken as unsigned.
    #[inline(always)]
    fn least(self) -> u64 {
        self.bits & !self.undefined
    }

    #[inline(always)]
    fn greatest(self) -> u64 {
        self.bits | self.undefined
    }

    /// A truth value, which one defined set bit is enough to decide.
    #[inline(always)]
    pub fn is_nonzero(self) -> Self {
        Self::truth(self.bits != 0, self.undefined != 0 && self.least() == 0)
    }

    #[inline(always)]
    pub fn equals(self, other: Word) -> Self {
        (self ^ other).is_nonzero() ^ 1
    }

    /// Unsigned `<`.
    #[inline(always)]
    pub fn below(self, other: Word) -> Self {
        let (can, must) = (self.least() < other.greatest(), self.greatest() < other.least());
        Self::truth(self.bits < other.bits, can != must)
    }

    /// Signed `<`.
    #[inline(always)]
    pub fn less(self, other: Word) -> Self {
        let undefined = (self ^ 1 << 63).below(other ^ 1 << 63).undefined;
        Self::truth((self.bits as i64) < other.bits as i64, undefined != 0)
    }

    /// The signed minimum, which also suits zero-extended values.
    #[inline(always)]
    pub fn min(self, other: Word) -> Self {
        self.less(other).select(self, other)
    }

    /// The signed maximum, which also suits zero-extended values.
    #[inline(always)]
    pub fn max(self, other: Word) -> Self {
        self.less(other).select(other, self)
    }

    /// Limits a signed value to a range.
    #[inline(always)]
    pub fn clamp(self, least: i64, greatest: i64) -> Self {
        self.max(Self::known(least as u64)).min(Self::known(greatest as u64))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.bit(63).select(Self::ZERO - self, self)
    }

    #[inline(always)]
    pub fn count_ones(self) -> Self {
        Self::strict([self], self.bits.count_ones().into()).low(7)
    }

    /// The index of the lowest set bit, or -1. Bits above a defined one do not matter.
    #[inline(always)]
    pub fn lowest_one(self) -> Self {
        let index = self.bits.trailing_zeros();
        Self::strict([self.low(index + 1)], if index == 64 { u64::MAX } else { index.into() })
    }

    /// The lowest `width` bits in reverse order.
    #[inline(always)]
    pub fn reverse(self, width: u32) -> Self {
        self.rearrange(u64::reverse_bits) >> (64 - width)
    }
}

impl From<u64> for Word {
    #[inline(always)]
    fn from(bits: u64) -> Self {
        Self::known(bits)
    }
}

impl Not for Word {
    type Output = Word;

    #[inline(always)]
    fn not(self) -> Word {
        Word { bits: !self.bits, ..self }
    }
}

impl<T: Into<Word>> BitAnd<T> for Word {
    type Output = Word;

    #[inline(always)]
    fn bitand(self, other: T) -> Word {
        let other = other.into();
        let undefined = self.undefined & other.greatest() | other.undefined & self.greatest();
        Word { bits: self.bits & other.bits, undefined }
    }
}

impl<T: Into<Word>> BitOr<T> for Word {
    type Output = Word;

    #[inline(always)]
    fn bitor(self, other: T) -> Word {
        let other = other.into();
        let undefined = self.undefined & !other.least() | other.undefined & !self.least();
        Word { bits: self.bits | other.bits, undefined }
    }
}

impl<T: Into<Word>> BitXor<T> for Word {
    type Output = Word;

    #[inline(always)]
    fn bitxor(self, other: T) -> Word {
        let other = other.into();
        Word { bits: self.bits ^ other.bits, undefined: self.undefined | other.undefined }
    }
}

impl<T: Into<Word>> Add<T> for Word {
    type Output = Word;

    /// A carry is undefined where the least and the greatest possible sums disagree on it.
    #[inline(always)]
    fn add(self, other: T) -> Word {
        let other = other.into();
        let spread =
            self.least().wrapping_add(other.least()) ^ self.greatest().wrapping_add(other.greatest());
        Word { bits: self.bits.wrapping_add(other.bits), undefined: spread | (self ^ other).undefined }
    }
}

impl<T: Into<Word>> Sub<T> for Word {
    type Output = Word;

    #[inline(always)]
    fn sub(self, other: T) -> Word {
        let other = other.into();
        let spread =
            self.least().wrapping_sub(other.greatest()) ^ self.greatest().wrapping_sub(other.least());
        Word { bits: self.bits.wrapping_sub(other.bits), undefined: spread | (self ^ other).undefined }
    }
}

impl<T: Into<Word>> Mul<T> for Word {
    type Output = Word;

    /// An undefined bit spreads upward from where the other factor's lowest set bit can put it, as
    /// far as the greatest possible product reaches.
    #[inline(always)]
    fn mul(self, other: T) -> Word {
        let other = other.into();
        let start = |a: Word, b: Word| a.undefined.trailing_zeros() + b.greatest().trailing_zeros();
        let greatest = self.greatest().saturating_mul(other.greatest());
        let reach = low_bits(64 - greatest.leading_zeros());
        let undefined = reach & !low_bits(start(self, other).min(start(other, self)));
        Word { bits: self.bits.wrapping_mul(other.bits), undefined }
    }
}

impl Shl<u32> for Word {
    type Output = Word;

    #[inline(always)]
    fn shl(self, count: u32) -> Word {
        self.rearrange(|bits| bits << count)
    }
}

impl Shr<u32> for Word {
    type Output = Word;

    #[inline(always)]
    fn shr(self, count: u32) -> Word {
        self.rearrange(|bits| bits >> count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn partly(bits: u64, undefined: u64) -> Word {
        Word { bits, undefined }
    }

    #[test]
    fn logic_passes_definedness_on_exactly() {
        assert_eq!((Word::UNDEFINED & 0xf0).undefined, 0xf0);
        assert_eq!((Word::UNDEFINED | !0xf).undefined, 0xf);
        assert_eq!(Word::UNDEFINED.select(Word::known(0b110), Word::known(0b011)).undefined, 0b101);
        assert_eq!(Word::known(1).select(Word::known(7), Word::UNDEFINED), Word::known(7));
    }

    #[test]
    fn carries_spread_only_upward_and_only_as_far_as_they_can() {
        assert_eq!((partly(0, 0x10) + 0x0f).undefined, 0x10);
        assert_eq!((partly(0, 0x10) + 0x3f).undefined, 0x70);
        assert_eq!((partly(0, 0x10) * 0x30).undefined, 0x300);
        assert_eq!(Word::UNDEFINED * Word::ZERO, Word::ZERO);
    }

    #[test]
    fn defined_bits_can_decide_a_comparison() {
        assert_eq!(partly(0x100, 0xff).equals(Word::ZERO), Word::ZERO);
        assert_eq!(partly(0x100, 0xff).below(Word::known(0x200)), Word::known(1));
        assert_eq!(partly(0x100, 0xff).below(Word::known(0x180)).undefined, 1);
        assert_eq!(partly(0x04, 0xf0).lowest_one(), Word::known(2));
    }
}
