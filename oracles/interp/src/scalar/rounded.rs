//! A set of floats whose rounding a compiler may skip, small enough for a lane to hold in a register.
//!
//! Most of its 128 bits are a Bloom filter. That never loses a member, but as it fills it finds some floats
//! that were never inserted, which only widens a bound. Floats are compared by magnitude, so a member is
//! still found after it has been negated or widened.
//!
//! The low bits say exactly, for each [`Kind`], which formats were rounded to and whether anything overflowed.
//! So a float that is found by mistake costs no more than an ulp of a format that is in use.

use super::{Function, Operands, Spread};
use crate::format::Format;
use crate::value::{Scalar, Value};

/// The type of a set.
pub(crate) const SET: Scalar = Scalar::Int(128);

/// The operation that rounded a float.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Product,
    SquareRoot,
    Truncation,
}

/// The exact bits of a set that each kind has: one for each of [`Format::ALL`], and then [`OVERFLOW`].
const BITS_PER_KIND: u32 = 5;
const OVERFLOW: u128 = 4;
const FIRST_FILTER_BIT: u32 = 3 * BITS_PER_KIND;

/// Takes a set, a kind, a float, two operands of the operation that gave it, and the position in
/// [`Format::ALL`] of the format that it was rounded to. Inserts the float unless that operation was exact.
pub(crate) const INSERT: Function = Function::new(Spread::Own, |o| {
    if is_exact(o) {
        return o.value(0);
    }
    let may_overflow = magnitude(o).is_some_and(f64::is_infinite);
    Value::exact(
        o.u(0) | signature(o) | exact_bit(o, o.u(5)) | if may_overflow { exact_bit(o, OVERFLOW) } else { 0 },
    )
});

/// Takes a set, a kind, a float, what it was added to (or else the float again), and a result. If the float is
/// in the set, adds to the result the error of skipping its rounding. One that is inexact may be any member.
pub(crate) const LOOSEN_IF_FOUND: Function = Function::new(Spread::Own, |o| {
    let (set, operand, result) = (o.u(0), o.value(2), o.value(4));
    let has = |bit: u128| set & exact_bit(o, bit) != 0;
    // It may have been rounded to any format that can hold it, and widened since.
    let formats = (0..)
        .zip(Format::ALL)
        .filter(|&(bit, it)| has(bit) && !o.f(2).is_nan() && it.decode(it.encode(o.f(2))) == o.f(2));
    let mut formats = formats.map(|(_, format)| format).peekable();
    let is_infinite = |index: usize| o.value(index).is_exact() && o.f(index).is_infinite();
    if formats.peek().is_none()
        || (operand.is_exact() && signature(o) & !set != 0)
        || ((is_infinite(2) || is_infinite(3)) && !has(OVERFLOW))
    {
        return result;
    }
    let loosened = || {
        let (format, magnitude) = (o.format(4), magnitude(o)?);
        let error = formats.map(|it| it.ulp(magnitude)).reduce(f64::max).filter(|error| error.is_finite())?;
        let interval = result.interval(format)?.widened(format, |_| error);
        Some(Value::within(format, result.bits, interval.flushed(format.fraction() + 1)))
    };
    loosened().filter(|_| o.u(1) != Kind::SquareRoot as u128).unwrap_or(result.with_open(u128::MAX))
});

fn exact_bit(o: &Operands, bit: u128) -> u128 {
    1 << (o.u(1) * u128::from(BITS_PER_KIND) + bit)
}

/// The greatest magnitude that the float can have.
fn magnitude(o: &Operands) -> Option<f64> {
    Some(o.value(2).interval(o.format(2))?.magnitude(o.format(2)))
}

/// Below this, the error of a `double` product can itself underflow, and so pass for zero.
const LEAST_CHECKED_PRODUCT: f64 = f64::MIN_POSITIVE * (1u64 << 54) as f64;

fn is_exact(o: &Operands) -> bool {
    let [rounded, a, b] = [2, 3, 4].map(|index| o.f(index).abs());
    if (2..5).any(|index| !o.value(index).is_exact()) && !o.format(2).is_surely_nan(o.value(2)) {
        false
    } else if rounded.is_nan() {
        true
    } else if o.u(1) == Kind::Truncation as u128 {
        rounded == a
    } else if o.u(1) == Kind::SquareRoot as u128 {
        // A reciprocal square root is approximate even where the root is exact.
        false
    } else if [a, b].iter().any(|&factor| factor == 0.0 || factor.is_infinite()) {
        true
    } else {
        rounded >= LEAST_CHECKED_PRODUCT && a.mul_add(b, -rounded) == 0.0
    }
}

/// The four bits of a set that stand for a float of some kind.
fn signature(o: &Operands) -> u128 {
    // An odd number near 2^64 divided by the golden ratio, which spreads each bit over those above it.
    const SPREADER: u64 = 0x9e37_79b9_7f4a_7c15;
    let mix = |bits: u64| (bits ^ bits >> 32).wrapping_mul(SPREADER);
    let hash = mix(mix(o.f(2).abs().to_bits()) ^ o.u(1) as u64);
    let hash = hash ^ hash >> 32;
    let position =
        |index: u32| FIRST_FILTER_BIT + u32::from((hash >> (16 * index)) as u16) % (128 - FIRST_FILTER_BIT);
    (0..4).fold(0, |bits, index| bits | 1 << position(index))
}
