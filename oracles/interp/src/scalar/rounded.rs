//! A set of floats whose rounding a compiler may skip, small enough for a lane to hold in a register.
//!
//! It is a Bloom filter of 128 bits. It never loses a member, but as it fills it finds some floats
//! that were never inserted, which only leaves more open. Floats are compared by magnitude, so a
//! member is still found after it has been negated or widened.

use super::{Function, Operands, Spread};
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

/// Takes a set, a kind, a float, and two operands of the operation that gave it. Inserts the float
/// unless that operation was exact.
pub(crate) const INSERT: Function =
    Function::new(Spread::Own, |o| Value::exact(o.u(0) | if is_exact(o) { 0 } else { signature(o) }));

/// Takes a set, a kind, a float and a result. Leaves the result open if the float is in the set.
pub(crate) const OPEN_IF_FOUND: Function = Function::new(Spread::Own, |o| {
    let is_found = o.u(0) != 0 && signature(o) & !o.u(0) == 0;
    o.value(3).with_open(if is_found { u128::MAX } else { 0 })
});

/// Below this, the error of a `double` product can itself underflow, and so pass for zero.
const LEAST_CHECKED_PRODUCT: f64 = f64::MIN_POSITIVE * (1u64 << 54) as f64;

fn is_exact(o: &Operands) -> bool {
    let [rounded, a, b] = [2, 3, 4].map(|index| o.f(index).abs());
    if rounded.is_nan() {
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
    (1..=4).fold(0, |bits, index| bits | 1 << (hash >> (64 - 7 * index) & 127))
}
