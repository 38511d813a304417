//! The IR's float formats. Arithmetic is done in `f64` and rounded once.

use crate::value::{Value, ones};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Format {
    Half,
    BFloat,
    Single,
    Double,
}

impl Format {
    pub const ALL: [Self; 4] = [Self::Half, Self::BFloat, Self::Single, Self::Double];

    pub const fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
        }
    }

    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::Half => 10,
            Self::BFloat => 7,
            Self::Single => 23,
            Self::Double => 52,
        }
    }

    pub const fn bias(self) -> i32 {
        (1 << (self.bits() - self.fraction_bits() - 2)) - 1
    }

    pub const fn sign(self) -> u128 {
        1 << (self.bits() - 1)
    }

    pub const fn fraction(self) -> u128 {
        ones(self.fraction_bits())
    }

    pub const fn quiet_bit(self) -> u128 {
        1 << (self.fraction_bits() - 1)
    }

    pub const fn infinity(self) -> u128 {
        self.sign() - 1 - self.fraction()
    }

    pub fn largest(self) -> f64 {
        self.decode(self.infinity() - 1)
    }

    pub fn least_normal(self) -> f64 {
        power_of_two(1 - self.bias())
    }

    /// The distance from 1 to the next float.
    pub fn epsilon(self) -> f64 {
        power_of_two(-(self.fraction_bits() as i32))
    }

    /// The distance between floats around a finite number.
    pub fn ulp(self, x: f64) -> f64 {
        let binade = f64::from_bits(x.to_bits() & f64::INFINITY.to_bits());
        binade.max(self.least_normal()) * self.epsilon()
    }

    pub const fn magnitude(self, bits: u128) -> u128 {
        bits & (self.sign() - 1)
    }

    pub const fn is_nan(self, bits: u128) -> bool {
        self.magnitude(bits) > self.infinity()
    }

    pub const fn is_signaling(self, bits: u128) -> bool {
        self.is_nan(bits) && bits & self.quiet_bit() == 0
    }

    pub const fn is_denormal(self, bits: u128) -> bool {
        self.magnitude(bits) != 0 && self.magnitude(bits) <= self.fraction()
    }

    /// Whether a value is a NaN however its open bits are settled. By convention that includes a
    /// NaN whose whole fraction is open, which is how [`Self::nan`] describes one that may signal.
    pub const fn is_surely_nan(self, value: Value) -> bool {
        self.is_nan(value.bits & !value.open)
            || (self.is_nan(value.bits) && self.magnitude(value.open) == self.fraction())
    }

    /// A NaN of any sign and payload. LLVM may pass a signaling operand through unchanged.
    pub const fn nan(self, may_signal: bool) -> Value {
        let fixed = if may_signal { 0 } else { self.quiet_bit() };
        Value::exact(self.infinity() | self.quiet_bit()).with_open(self.sign() | (self.fraction() & !fixed))
    }

    pub fn decode(self, bits: u128) -> f64 {
        match self {
            Self::Double => f64::from_bits(bits as u64),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::BFloat => f32::from_bits((bits as u32) << 16).into(),
            Self::Half => {
                // Reading the fields as an f32's leaves only the bias to correct.
                let scaled = f64::from(f32::from_bits((self.magnitude(bits) as u32) << 13));
                let magnitude = match self.magnitude(bits).cmp(&self.infinity()) {
                    std::cmp::Ordering::Less => scaled * power_of_two(112),
                    std::cmp::Ordering::Equal => f64::INFINITY,
                    std::cmp::Ordering::Greater => f64::NAN,
                };
                if bits & self.sign() == 0 { magnitude } else { -magnitude }
            }
        }
    }

    /// Rounds a number, which is not a NaN, to nearest even.
    pub fn encode(self, x: f64) -> u128 {
        match self {
            Self::Double => x.to_bits().into(),
            Self::Single => (x as f32).to_bits().into(),
            Self::Half | Self::BFloat => self.narrow(x, f64::round_ties_even, self.infinity()),
        }
    }

    /// Rounds a number, which is not a NaN, toward zero. Not for `Double`.
    pub fn encode_toward_zero(self, x: f64) -> u128 {
        self.narrow(x, f64::trunc, self.infinity() - u128::from(x.is_finite()))
    }

    fn narrow(self, x: f64, round: fn(f64) -> f64, largest: u128) -> u128 {
        let least = 1 - self.bias();
        let exponent = (((x.to_bits() >> 52) & 0x7ff) as i32 - 1023).clamp(least, self.bias() + 1);
        // The leading bit, and any carry out of the fraction, add themselves to the exponent field.
        let units = round(x.abs() * power_of_two(self.fraction_bits() as i32 - exponent)) as u64;
        let magnitude = (((exponent - least) as u128) << self.fraction_bits()) + u128::from(units);
        magnitude.min(largest) | if x.is_sign_negative() { self.sign() } else { 0 }
    }
}

/// `2^exponent`, for the exponent of a normal `f64`.
pub(crate) fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// `a + b` rounded to odd, which a narrower format can round again without error.
pub(crate) fn sum_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let b_part = sum - a;
    let error = (a - (sum - b_part)) + (b - b_part);
    if !sum.is_finite() || error == 0.0 || sum.to_bits() & 1 == 1 {
        sum
    } else if error > 0.0 {
        sum.next_up()
    } else {
        sum.next_down()
    }
}

/// Splits a finite number other than zero into a fraction in `[0.5, 1)` and an exponent.
pub(crate) fn split(x: f64) -> (f64, i32) {
    if x.is_subnormal() {
        let (fraction, exponent) = split(x * power_of_two(64));
        return (fraction, exponent - 64);
    }
    let field = (x.to_bits() >> 52) & 0x7ff;
    (f64::from_bits(x.to_bits() ^ ((field ^ 1022) << 52)), field as i32 - 1022)
}

/// `x * 2^by`, rounded once.
pub(crate) fn scale(x: f64, by: i128) -> f64 {
    if x == 0.0 || !x.is_finite() {
        return x;
    }
    let (fraction, exponent) = split(x);
    let total = by.saturating_add(exponent.into()).clamp(-1100, 1100) as i32;
    fraction * power_of_two(total / 2) * power_of_two(total - total / 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_small_number_survives_a_round_trip_and_ties_go_to_even() {
        for format in [Format::Half, Format::BFloat] {
            for bits in 0..format.infinity() {
                let x = format.decode(bits);
                assert_eq!(format.encode(-x), bits | format.sign());
                if bits + 1 < format.infinity() {
                    let tie = x.midpoint(format.decode(bits + 1));
                    assert_eq!(format.encode(tie), (bits + 1) & !1);
                    assert_eq!(format.encode(tie.next_up()), bits + 1);
                    assert_eq!(format.encode_toward_zero(tie.next_up()), bits);
                }
            }
        }
    }

    #[test]
    fn overflow_follows_the_rounding() {
        assert_eq!(Format::Half.encode(65519.9), 0x7bff);
        assert_eq!(Format::Half.encode(65520.0), 0x7c00);
        assert_eq!(Format::Half.encode_toward_zero(1e300), 0x7bff);
        assert_eq!(Format::Half.encode_toward_zero(f64::NEG_INFINITY), 0xfc00);
    }

    #[test]
    fn scaling_reaches_both_ends_of_the_range() {
        assert_eq!(scale(f64::from_bits(1), 2097), power_of_two(1023));
        assert_eq!(scale(1.5, -1074), f64::from_bits(2));
        assert_eq!(scale(-1.0, i128::MAX), f64::NEG_INFINITY);
    }
}
