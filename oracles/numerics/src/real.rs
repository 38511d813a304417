//! Finite numbers with enough precision to be rounded once, to any format and in any direction.

use std::ops::{Add, Mul};

/// The number `significand * 2^exponent`, with a sign.
///
/// A product of two `f64` values is exact. A sum may fold its lowest bits into one sticky bit,
/// which no later rounding can tell from the exact value; so only the last step may be a sum.
#[derive(Clone, Copy, Debug)]
pub struct Real {
    pub negative: bool,
    pub significand: u128,
    pub exponent: i32,
}

impl Real {
    /// The value of a finite `f64`.
    #[inline]
    pub fn new(value: f64) -> Self {
        let bits = value.to_bits();
        let (field, fraction) = ((bits >> 52 & 0x7ff) as i32, bits & ((1 << 52) - 1));
        Self {
            negative: value.is_sign_negative(),
            significand: (fraction | u64::from(field != 0) << 52).into(),
            exponent: field.max(1) - 1075,
        }
    }

    /// The number times `2^power`.
    #[inline]
    pub fn scaled(self, power: i32) -> Self {
        Self { exponent: self.exponent + power.clamp(-1 << 16, 1 << 16), ..self }
    }

    /// The exponent of the leading bit.
    #[inline]
    pub fn top(self) -> i32 {
        self.exponent + 127 - self.significand.leading_zeros() as i32
    }

    /// The magnitude in units of `2^unit`, its lowest bit also set if that cuts anything off.
    #[inline]
    pub(crate) fn sticky_units(self, unit: i32) -> u128 {
        match unit - self.exponent {
            shift @ ..=0 => self.significand << -shift,
            shift @ 1..128 => self.significand >> shift | u128::from(self.significand << (128 - shift) != 0),
            _ => u128::from(self.significand != 0),
        }
    }
}

impl Mul for Real {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }
}

impl Add for Real {
    type Output = Self;

    /// The sign of a zero sum depends on the rounding, and is the caller's to set.
    fn add(self, other: Self) -> Self {
        if self.significand == 0 || other.significand == 0 {
            return if self.significand == 0 { other } else { self };
        }
        let exponent = self.top().max(other.top()) - 124;
        let signed = |term: Self| term.sticky_units(exponent) as i128 * if term.negative { -1 } else { 1 };
        let sum = signed(self) + signed(other);
        Self { negative: sum < 0, significand: sum.unsigned_abs(), exponent }
    }
}

/// `2^exponent`, for an exponent in the normal range of `f64`.
#[inline(always)]
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// The exponent of a normal number's leading bit; -1023 for zero.
#[inline(always)]
pub(crate) fn exponent_of(value: f64) -> i32 {
    (value.to_bits() >> 52 & 0x7ff) as i32 - 1023
}
