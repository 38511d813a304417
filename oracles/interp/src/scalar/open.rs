//! Extends functions of exact scalars to poison, open bits and relaxed float semantics.

use super::{Flags, MAX_OPERANDS, Operation, Spread, bounded};
use crate::format::Format;
use crate::interval::Interval;
use crate::value::{Scalar, Value};

/// Up to this many open bits, every choice of them is tried.
const MAX_ENUMERATED_BITS: u32 = 3;

pub(super) fn apply(operation: &Operation, values: &[Value]) -> Value {
    match operation.function.spread {
        Spread::Own => relax_result(operation, operation.eval(values)),
        Spread::Select => relax_result(operation, select(operation.result, values[0], values[1], values[2])),
        _ => {
            let mut relaxed = [Value::default(); MAX_OPERANDS];
            for (index, &value) in values.iter().enumerate() {
                relaxed[index] = match operation.types[index].format() {
                    Some(format) => relax_operand(operation, format, value),
                    None => value,
                };
            }
            let relaxed = &relaxed[..values.len()];
            let result = relax_result(operation, evaluate(operation, relaxed));
            relaxed.iter().fold(result, |result, &operand| result.infected_by(operand))
        }
    }
}

fn evaluate(operation: &Operation, values: &[Value]) -> Value {
    if values.iter().all(|value| value.is_exact()) {
        return operation.eval(values);
    }
    let is_defined = values.iter().all(|value| value.is_defined());
    let bounded = match operation.types[0] {
        Scalar::Float(_) if is_defined => bounded::float(operation, values),
        Scalar::Int(_) if is_defined => bounded::integer(operation, values),
        _ => None,
    };
    bounded.unwrap_or_else(|| {
        let result = spread(operation, values, is_defined).defined_if(is_defined);
        if result.poison || values.iter().all(|value| value.notes.is_empty()) {
            return result;
        }
        Value { notes: result.notes.with(0, bounded::moved_notes(operation, values)), ..result }
    })
}

fn select(ty: Scalar, condition: Value, if_set: Value, if_clear: Value) -> Value {
    let (chosen, other) = if condition.bits != 0 { (if_set, if_clear) } else { (if_clear, if_set) };
    match condition.open {
        0 => chosen,
        _ if condition.is_defined() => chosen.either(other, ty),
        _ => chosen.or_else(other),
    }
    .infected_by(condition)
}

/// A float that becomes a zero if its magnitude is at most `magnitude`, or else stays as it is. Hardware
/// flushes denormals where constant folding may not.
pub(super) fn flush(format: Format, value: Value, magnitude: u128) -> Value {
    let best = if format.is_denormal(value.bits) { value.bits & format.sign() } else { value.bits };
    match value.interval(format) {
        Some(interval) if interval.flushed(magnitude) == interval && best == value.bits => value,
        Some(interval) => Value::within(format, best, interval.flushed(magnitude)),
        None if (1..=magnitude).contains(&format.magnitude(value.bits)) => {
            Value { bits: best, ..value }.with_open(format.sign() | magnitude | format.fraction())
        }
        None => value,
    }
}

fn relax_operand(operation: &Operation, format: Format, value: Value) -> Value {
    let value = apply_fast_math(operation.flags, format, value);
    if operation.function.spread != Spread::Float || value.poison {
        value
    } else if format.is_surely_nan(value) {
        // All that matters is whether it is quiet.
        Value::exact(value.bits | 1).with_open(value.open & format.quiet_bit())
    } else if operation.flushes(format) {
        flush(format, value, format.fraction())
    } else {
        value
    }
}

fn relax_result(operation: &Operation, mut value: Value) -> Value {
    let Some(format) = operation.result.format() else { return value };
    if operation.function.spread == Spread::Float && operation.flushes(format) {
        // The least normal number may be a denormal rounded up.
        value = flush(format, value, format.fraction() + 1);
    }
    let rounds = matches!(operation.function.spread, Spread::Float | Spread::Whole);
    let may_saturate = operation.flags.contains(Flags::SATURATE) && format.bits() == 16;
    let overflows = || {
        value.interval(format).map_or(format.magnitude(value.bits) == format.infinity(), |it| {
            it.magnitude(format).is_infinite()
        })
    };
    if rounds && (operation.flags.contains(Flags::APPROXIMATE) || (may_saturate && overflows())) {
        value = value.with_open(operation.result.mask());
    }
    apply_fast_math(operation.flags, format, value)
}

fn apply_fast_math(flags: Flags, format: Format, value: Value) -> Value {
    if value.poison || !flags.intersects(Flags::FAST_MATH) {
        return value;
    }
    if let Some(interval) = value.interval(format) {
        let has_infinity = flags.contains(Flags::NINF) && interval.magnitude(format).is_infinite();
        return match has_infinity {
            true if value.open == 0 => value.poison_if(true),
            true => value.perhaps_poison(),
            false if flags.contains(Flags::NSZ) && interval.meets(Interval::ZEROS) => {
                Value::within(format, value.bits, interval.hull(Interval::ZEROS))
            }
            false => value,
        };
    }
    let least = format.magnitude(value.bits & !value.open);
    let most = format.magnitude(value.bits | value.open);
    let (no_nan, no_infinity) = (flags.contains(Flags::NNAN), flags.contains(Flags::NINF));
    let infinity = format.infinity();
    if format.is_surely_nan(value) {
        value.poison_if(no_nan)
    } else if no_infinity && least == infinity && most == infinity {
        value.poison_if(true)
    } else if (no_nan && most > infinity) || (no_infinity && least <= infinity && most >= infinity) {
        value.perhaps_poison()
    } else if flags.contains(Flags::NSZ) && least == 0 {
        value.with_open(format.sign())
    } else {
        value
    }
}

/// The result, with every bit open that the operands' open bits could change.
fn spread(operation: &Operation, values: &[Value], is_defined: bool) -> Value {
    let best = operation.eval(values);
    let open_bits: u32 = values.iter().map(|value| value.open.count_ones()).sum();
    if open_bits == 0 || values.iter().any(|value| value.poison) {
        return Value { poison: best.poison && open_bits == 0, ..best };
    }
    if open_bits <= MAX_ENUMERATED_BITS {
        return (0..1 << open_bits)
            .fold(best, |all, choice| all.or_else(with_bits(operation, values, choice)));
    }
    // A bitwise operation breaks a promise with its open bits all set if it does at all, but for a lone `nsw`.
    let is_settled_at_extremes = is_defined
        && matches!(operation.function.spread, Spread::Bits(_))
        && operation.flags & (Flags::NSW | Flags::NUW) != Flags::NSW;
    // The fast-math flags have already been applied to the operands.
    if operation.flags.intersects(Flags::PROMISES - Flags::FAST_MATH) && !is_settled_at_extremes {
        return best.perhaps_poison();
    }
    match operation.function.spread {
        Spread::Bits(data) if values.iter().skip(data.into()).all(|control| control.open == 0) => {
            let extreme = |choice: u32| with(operation, values, |index, _| fill(choice >> index & 1 == 1));
            let merge = |all: Value, other: Value| all.with_open(all.bits ^ other.bits).infected_by(other);
            // A float here has only its sign changed, so a NaN stays one.
            (0..1 << data)
                .map(extreme)
                .fold(best, if operation.result.format().is_some() { merge } else { Value::or_else })
        }
        Spread::Upward => {
            let open = values.iter().fold(0, |all, value| all | value.open);
            best.with_open(open | open.wrapping_neg())
        }
        Spread::Compare => compare(operation, values, best),
        _ if operation.function.partial => best.perhaps_poison(),
        _ => best.with_open(u128::MAX),
    }
}

fn compare(operation: &Operation, values: &[Value], best: Value) -> Value {
    let (a, b) = (values[0], values[1]);
    if operation.flags.contains(Flags::LESS) == operation.flags.contains(Flags::GREATER) {
        let surely_differ = (a.bits ^ b.bits) & !(a.open | b.open) != 0;
        return best.with_open((!surely_differ).into());
    }
    // An ordering is settled if it is the same with the operands as far apart as can be, both ways.
    let least = if operation.flags.contains(Flags::SIGNED) { operation.types[0].sign_bit() } else { 0 };
    let apart = |larger| with(operation, values, |index, _| least ^ fill(index == larger));
    best.or_else(apart(0)).or_else(apart(1))
}

pub(super) fn fill(bit: bool) -> u128 {
    if bit { u128::MAX } else { 0 }
}

/// The result when the operands' open bits, taken in order, are the bits of `choice`.
fn with_bits(operation: &Operation, values: &[Value], mut choice: u32) -> Value {
    with(operation, values, |_, mut open| {
        let mut bits = 0;
        while open != 0 {
            bits |= u128::from(choice & 1) << open.trailing_zeros();
            choice >>= 1;
            open &= open - 1;
        }
        bits
    })
}

/// The result when `choose`, given an operand's index and open bits, settles them.
pub(super) fn with(
    operation: &Operation,
    values: &[Value],
    mut choose: impl FnMut(usize, u128) -> u128,
) -> Value {
    let mut chosen = [Value::default(); MAX_OPERANDS];
    for (index, value) in values.iter().enumerate() {
        chosen[index].bits = value.bits & !value.open | choose(index, value.open) & value.open;
    }
    operation.eval(&chosen[..values.len()])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scalar::{Function, int};
    use crate::value::Scalar;

    /// Every way to settle the open bits must give a result that the open result allows.
    #[test]
    fn open_results_cover_every_choice() {
        let byte = Scalar::Int(8);
        let signed_less = Flags::LESS | Flags::SIGNED;
        let cases: [(Function, Flags, Scalar); 11] = [
            (int::ADD, Flags::empty(), byte),
            (int::ADD, Flags::NSW, byte),
            (int::MUL, Flags::empty(), byte),
            (int::AND, Flags::empty(), byte),
            (int::XOR, Flags::empty(), byte),
            (int::ASHR, Flags::empty(), byte),
            (int::SHL, Flags::empty(), byte),
            (int::MAX, Flags::empty(), byte),
            (int::COMPARE, signed_less, Scalar::BOOL),
            (int::COMPARE, Flags::GREATER | Flags::EQUAL, Scalar::BOOL),
            (int::COMPARE, Flags::UNEQUAL, Scalar::BOOL),
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for (function, flags, result) in cases {
            let operation = Operation::new(function, flags, result, [byte; 2].into_iter());
            for _ in 0..300 {
                let values = [(); 2].map(|()| {
                    let open = rng.u8(..) & rng.u8(..) & if rng.bool() { 0xff } else { 0 };
                    Value::exact((rng.u8(..) >> rng.u8(..8)).into()).with_open(open.into())
                });
                let claimed = operation.apply(&values);
                for _ in 0..20 {
                    let actual = with(&operation, &values, |_, _| rng.u128(..));
                    let agrees = !actual.poison && (actual.bits ^ claimed.bits) & !claimed.open == 0;
                    assert!(claimed.poison || agrees, "{flags:?} {values:x?}: {claimed:x?}, {actual:x?}");
                    assert!(actual.poison || !claimed.is_surely_poison());
                }
            }
        }
    }
}
