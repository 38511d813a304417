//! A range of floats of one format.

use crate::format::Format;

/// A bound that is this narrow beside its value still tells a right result from a wrong one.
const MAX_RELATIVE_WIDTH: f64 = 1.0 / 128.0;
/// So does one of this many steps, which is more than that for the 16-bit formats.
const MAX_STEPS: i64 = 16;

/// All floats from `low` to `high`, which may be infinite but are no NaNs.
///
/// Each end is a *rank*: +0 has rank 0, -0 has -1, and neighbouring floats have neighbouring ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Interval {
    pub low: i64,
    pub high: i64,
}

impl Interval {
    pub const ZEROS: Self = Self { low: -1, high: 0 };

    #[inline]
    pub fn point(format: Format, bits: u128) -> Self {
        let magnitude = format.magnitude(bits) as i64;
        let rank = if bits & format.sign() == 0 { magnitude } else { !magnitude };
        Self { low: rank, high: rank }
    }

    /// All floats of at most this magnitude.
    pub fn up_to(magnitude: u128) -> Self {
        Self { low: !(magnitude as i64), high: magnitude as i64 }
    }

    #[inline]
    pub fn bits_of(format: Format, rank: i64) -> u128 {
        if rank < 0 { !rank as u128 | format.sign() } else { rank as u128 }
    }

    #[inline]
    pub fn ends(self, format: Format) -> [u128; 2] {
        [Self::bits_of(format, self.low), Self::bits_of(format, self.high)]
    }

    pub fn numbers(self, format: Format) -> [f64; 2] {
        self.ends(format).map(|bits| format.decode(bits))
    }

    /// The greatest magnitude in it.
    pub fn magnitude(self, format: Format) -> f64 {
        format.decode(self.high.max(!self.low) as u128)
    }

    #[inline]
    pub fn hull(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn meets(self, other: Self) -> bool {
        self.low <= other.high && other.low <= self.high
    }

    /// With both zeros, if it has a number other than zero of at most this magnitude.
    pub fn flushed(self, magnitude: u128) -> Self {
        let has_small_number = self.meets(Self::up_to(magnitude)) && self.hull(Self::ZEROS) != Self::ZEROS;
        if has_small_number { self.hull(Self::ZEROS) } else { self }
    }

    /// Moves each end outwards by at least `error` of its value. An infinite end on the inside counts as
    /// the largest number, since what overflows in one computation may just fit in another.
    pub fn widened(self, format: Format, error: impl Fn(f64) -> f64) -> Self {
        let (all, largest) = (Self::up_to(format.infinity()), format.largest());
        let [low, high] = self.numbers(format).map(|x| x.clamp(-largest, largest));
        let rank = |x: f64| Self::point(format, format.encode(x)).low;
        // One more step makes up for rounding the new end to nearest.
        let (low, high) = (rank(low - error(low)) - 1, rank(high + error(high)) + 1);
        self.hull(Self { low: low.max(all.low), high: high.min(all.high) })
    }

    /// Like [`Self::widened`], for an error that cannot change a number's sign.
    pub fn widened_within_sign(self, format: Format, error: impl Fn(f64) -> f64) -> Self {
        let Self { low, high } = self.widened(format, error);
        Self {
            low: if self.low >= 0 { low.max(0) } else { low },
            high: if self.high < 0 { high.min(-1) } else { high },
        }
    }

    /// Whether holding a result to it is worth calling a comparison.
    pub fn is_narrow(self, format: Format) -> bool {
        let [low, high] = self.numbers(format);
        self.high.saturating_sub(self.low) <= MAX_STEPS
            || high - low <= (MAX_RELATIVE_WIDTH * low.abs().min(high.abs())).max(4.0 * format.least_normal())
    }
}
