//! Binary float formats from 4 to 64 bits, and correctly rounded conversion to them.

use wavecheck_isa::matrix::Element;

use crate::real::{Real, power_of_two};

/// A float format. An encoding is held in the low bits of a `u64`; higher bits are ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    exponent_bits: u32,
    fraction_bits: u32,
    bias: i32,
    signed: bool,
    specials: Specials,
}

/// Which encodings are not finite numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Specials {
    /// The highest exponent holds the infinities and the NaNs.
    Ieee,
    /// The highest magnitude is NaN.
    TopIsNan,
    /// What would be negative zero is NaN.
    NegativeZeroIsNan,
    None,
}

/// A rounding direction, numbered as in the MODE register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    #[default]
    NearestEven,
    Up,
    Down,
    TowardZero,
}

/// What becomes of a finite value that is too large.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Overflow {
    /// An infinity; or NaN in a format without one; or the largest value in a format with neither.
    #[default]
    Infinite,
    /// The largest finite value.
    Saturate,
}

impl Format {
    pub const F64: Self = Self::new(11, 52, Specials::Ieee);
    pub const F32: Self = Self::new(8, 23, Specials::Ieee);
    pub const F16: Self = Self::new(5, 10, Specials::Ieee);
    pub const BF16: Self = Self::new(8, 7, Specials::Ieee);
    pub const FP8: Self = Self::new(4, 3, Specials::TopIsNan);
    pub const BF8: Self = Self::new(5, 2, Specials::Ieee);
    pub const FP8_FNUZ: Self = Self { bias: 8, ..Self::new(4, 3, Specials::NegativeZeroIsNan) };
    pub const BF8_FNUZ: Self = Self { bias: 16, ..Self::new(5, 2, Specials::NegativeZeroIsNan) };
    pub const FP6: Self = Self::new(2, 3, Specials::None);
    pub const BF6: Self = Self::new(3, 2, Specials::None);
    pub const FP4: Self = Self::new(2, 1, Specials::None);
    /// A scale that is a power of two. It has no zero, and is only decoded.
    pub const E8M0: Self = Self { signed: false, ..Self::new(8, 0, Specials::TopIsNan) };
    /// An unsigned scale.
    pub const E5M3: Self = Self { signed: false, ..Self::new(5, 3, Specials::TopIsNan) };
    /// An unsigned scale, in the low seven bits of its byte.
    pub const E4M3: Self = Self { signed: false, ..Self::FP8 };

    /// The formats of scales, by their codes.
    pub const SCALES: [Self; 3] = [Self::E8M0, Self::E5M3, Self::E4M3];

    const fn new(exponent_bits: u32, fraction_bits: u32, specials: Specials) -> Self {
        Self { exponent_bits, fraction_bits, bias: (1 << (exponent_bits - 1)) - 1, signed: true, specials }
    }

    /// The format that stores a matrix element; `None` for integers.
    pub fn of(element: Element) -> Option<Self> {
        Some(match element {
            Element::F64 => Self::F64,
            Element::F32 | Element::Xf32 => Self::F32,
            Element::F16 => Self::F16,
            Element::Bf16 => Self::BF16,
            Element::Fp8 => Self::FP8,
            Element::Bf8 => Self::BF8,
            Element::Fp8Fnuz => Self::FP8_FNUZ,
            Element::Bf8Fnuz => Self::BF8_FNUZ,
            Element::Fp6 => Self::FP6,
            Element::Bf6 => Self::BF6,
            Element::Fp4 => Self::FP4,
            Element::I32 | Element::I8 | Element::U8 | Element::I4 | Element::U4 => return None,
        })
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        self.signed as u32 + self.exponent_bits + self.fraction_bits
    }

    #[inline]
    pub const fn fraction_bits(self) -> u32 {
        self.fraction_bits
    }

    /// The exponent of the smallest normal number.
    #[inline]
    pub const fn min_exponent(self) -> i32 {
        1 - self.bias
    }

    /// The sign bit; 0 in an unsigned format.
    #[inline]
    pub const fn sign_bit(self) -> u64 {
        (self.signed as u64) << (self.bits() - 1)
    }

    /// The encoding without its sign.
    #[inline]
    pub const fn magnitude(self, bits: u64) -> u64 {
        bits & ((1 << (self.exponent_bits + self.fraction_bits)) - 1)
    }

    /// The encoding of 1.0.
    pub const fn one(self) -> u64 {
        (self.bias as u64) << self.fraction_bits
    }

    /// The encoding of the largest finite value.
    #[inline]
    pub const fn largest(self) -> u64 {
        let ones = self.magnitude(u64::MAX);
        match self.specials {
            Specials::Ieee => ones - (1 << self.fraction_bits),
            Specials::TopIsNan => ones - 1,
            Specials::NegativeZeroIsNan | Specials::None => ones,
        }
    }

    /// The default quiet NaN, or the largest value in a format that has none.
    #[inline]
    pub const fn nan(self) -> u64 {
        match self.specials {
            Specials::Ieee => self.largest() + 1 + (1 << (self.fraction_bits - 1)),
            Specials::TopIsNan | Specials::None => self.magnitude(u64::MAX),
            Specials::NegativeZeroIsNan => self.sign_bit(),
        }
    }

    #[inline]
    pub const fn is_nan(self, bits: u64) -> bool {
        match self.specials {
            Specials::Ieee => self.magnitude(bits) > self.largest() + 1,
            Specials::TopIsNan => self.magnitude(bits) > self.largest(),
            Specials::NegativeZeroIsNan => self.magnitude(bits) == 0 && bits & self.sign_bit() != 0,
            Specials::None => false,
        }
    }

    #[inline]
    pub const fn is_subnormal(self, bits: u64) -> bool {
        self.magnitude(bits).wrapping_sub(1) < (1 << self.fraction_bits) - 1
    }

    /// Replaces a subnormal with the zero of its sign.
    #[inline]
    pub const fn flush(self, bits: u64) -> u64 {
        if self.is_subnormal(bits) { bits & self.sign_bit() } else { bits }
    }

    /// The exact value of an encoding. A NaN comes out quiet, with its sign and payload.
    #[inline(always)]
    pub fn decode(self, bits: u64) -> f64 {
        match self.bits() {
            64 => return f64::from_bits(bits),
            32 => return f32::from_bits(bits as u32).into(),
            _ => {}
        }
        let magnitude = self.magnitude(bits);
        let (field, fraction) =
            (magnitude >> self.fraction_bits, magnitude & ((1 << self.fraction_bits) - 1));
        let value = if self.is_nan(bits) {
            f64::from_bits(Self::F64.nan() | fraction << (52 - self.fraction_bits))
        } else if magnitude > self.largest() {
            f64::INFINITY
        } else if field == 0 && self.fraction_bits > 0 {
            f64::from(fraction as u32) * power_of_two(self.min_exponent() - self.fraction_bits as i32)
        } else {
            f64::from_bits((magnitude << (52 - self.fraction_bits)) + (((1023 - self.bias) as u64) << 52))
        };
        if bits & self.sign_bit() != 0 { -value } else { value }
    }

    /// Rounds to the nearest value, ties to even.
    #[inline(always)]
    pub fn encode(self, value: f64) -> u64 {
        match self.bits() {
            64 => value.to_bits(),
            32 => (value as f32).to_bits().into(),
            _ => self.round(value, Rounding::NearestEven, Overflow::Infinite),
        }
    }

    /// Rounds any value. An infinity never saturates unless the format has no NaN either, and an
    /// unsigned format takes the magnitude.
    #[inline]
    pub fn round(self, value: f64, rounding: Rounding, overflow: Overflow) -> u64 {
        if value.is_finite() {
            return self.round_real(Real::new(value), rounding, overflow);
        }
        let magnitude = match self.specials {
            Specials::Ieee if value.is_nan() => {
                self.nan() | self.magnitude(value.to_bits() >> (52 - self.fraction_bits))
            }
            _ => self.beyond_largest(),
        };
        magnitude | if value.is_sign_negative() { self.sign_bit() } else { 0 }
    }

    /// Rounds a finite value.
    #[inline]
    pub fn round_real(self, value: Real, rounding: Rounding, overflow: Overflow) -> u64 {
        let is_outward = rounding == if value.negative { Rounding::Down } else { Rounding::Up };
        let is_nearest = rounding == Rounding::NearestEven;
        let mut magnitude = 0;
        if value.significand != 0 {
            let top = value.top().max(self.min_exponent());
            let quarters = value.sticky_units(top - self.fraction_bits as i32 - 2) as u64;
            let (units, rest) = (quarters >> 2, quarters & 3);
            let goes_up = if is_nearest { rest + (units & 1) > 2 } else { is_outward && rest != 0 };
            // A carry out of the fraction lands in the exponent, as it should.
            let binades = (top - self.min_exponent()).min(1 << self.exponent_bits) as u64;
            magnitude = (binades << self.fraction_bits) + units + u64::from(goes_up);
        }
        if magnitude > self.largest() {
            let escapes = overflow == Overflow::Infinite && (is_nearest || is_outward);
            magnitude = if escapes { self.beyond_largest() } else { self.largest() };
        }
        let has_sign = value.negative && (magnitude != 0 || self.specials != Specials::NegativeZeroIsNan);
        magnitude | if has_sign { self.sign_bit() } else { 0 }
    }

    #[inline]
    const fn beyond_largest(self) -> u64 {
        if matches!(self.specials, Specials::Ieee) { self.largest() + 1 } else { self.nan() }
    }
}
