//! Extends functions to operands that are inexact but [defined](crate::notes).
//!
//! Rounding never reverses the order of two numbers. So a function that is monotone before it rounds is
//! monotone after, and its results at the ends of its operands' intervals are the ends of its own.

use smallvec::SmallVec;

use super::open::{fill, with};
use super::{Flags, Kernel, MAX_OPERANDS, Operation, Shape};
use crate::format::Format;
use crate::interval::Interval;
use crate::notes::{Notes, up_to_highest_bit};
use crate::value::{Value, ones};

/// The bits of the values at which one operand is tried.
type Samples = SmallVec<[u64; 8]>;

/// The result of a float function, if its shape lets the operands' intervals bound it.
pub(super) fn float(operation: &Operation, values: &[Value]) -> Option<Value> {
    let shape = operation.function.shape;
    if matches!(shape, Shape::Irregular) {
        return None;
    }
    if let Some(sum) = sum(operation, values) {
        return Some(sum);
    }
    let mut samples = SmallVec::<[Samples; 3]>::new();
    for (&value, ty) in values.iter().zip(operation.types) {
        samples.push(match value.is_exact() {
            true => Samples::from_elem(value.bits.try_into().ok()?, 1),
            false => turning_points(ty.format()?, value.interval(ty.format()?)?, shape),
        });
    }
    let (format, best) = (operation.types[0].format()?, operation.eval(values));
    let first = || values[0].interval(format);
    match shape {
        Shape::Piecewise(piece) => {
            let [low, high] = first()?.numbers(format);
            (piece(low) == piece(high)).then_some(())?;
        }
        Shape::Gentle(slope) => {
            let [low, high] = first()?.numbers(format);
            let change = Some(slope * (high - low) + format.epsilon()).filter(|change| change.is_finite())?;
            return Some(Value::within(
                format,
                best.bits,
                best.interval(format)?.widened(format, |_| change),
            ));
        }
        Shape::Power if !values[1].is_exact() && first()?.low < 0 => return None,
        _ => {}
    }
    let result = hull_of_samples(operation, &samples, best)?;
    if let (Shape::Comparison, Some(a), Some(b)) = (shape, first(), values[values.len() - 1].interval(format))
        && a.meets(b)
        && operation.flags.contains(Flags::EQUAL) != (best.bits == 1)
    {
        // The operands can be equal somewhere between the samples.
        return Some(best.with_open(1).defined_if(true));
    }
    Some(result)
}

/// The commonest case: a sum or a difference rises or falls with each operand throughout.
fn sum(operation: &Operation, values: &[Value]) -> Option<Value> {
    let kernel = operation.function.kernel.filter(|it| matches!(it, Kernel::FloatAdd | Kernel::FloatSub))?;
    let format = operation.result.format()?;
    let (a, b) = (values[0].interval(format)?, values[1].interval(format)?);
    let ([a_low, a_high], [b_low, b_high]) = (a.numbers(format), b.numbers(format));
    let [x, y] = [0, 1].map(|index| format.decode(values[index].bits));
    let [low, best, high] = match kernel {
        Kernel::FloatAdd => [a_low + b_low, x + y, a_high + b_high],
        _ => [a_low - b_high, x - y, a_high - b_low],
    };
    let point = |x| Interval::point(format, format.encode(x));
    (low.is_finite() && high.is_finite())
        .then(|| Value::within(format, format.encode(best), point(low).hull(point(high))))
}

/// An interval's ends, and the places between them at which a function may turn or jump.
fn turning_points(format: Format, interval: Interval, shape: Shape) -> Samples {
    // The least and the greatest magnitude of each class: zero, denormal and normal.
    let magnitudes =
        [0, 1, format.fraction(), format.fraction() + 1, format.infinity() - 1].map(|it| it as i64);
    let magnitudes = if matches!(shape, Shape::Class) { &magnitudes[..] } else { &magnitudes[..1] };
    let mut samples = Samples::from_slice(&interval.ends(format).map(|bits| bits as u64));
    let mut add = |rank| {
        if interval.low < rank && rank < interval.high {
            samples.push(Interval::bits_of(format, rank) as u64);
        }
    };
    for &magnitude in magnitudes {
        add(magnitude);
        add(!magnitude);
    }
    samples
}

/// A value that covers the results of every combination of samples, and all results between those.
fn hull_of_samples(operation: &Operation, samples: &[Samples], best: Value) -> Option<Value> {
    let format = operation.result.format();
    let mut interval = format.and_then(|format| best.interval(format));
    let (mut chosen, mut positions, mut differences) =
        ([Value::default(); MAX_OPERANDS], [0; MAX_OPERANDS], 0);
    loop {
        for (index, samples) in samples.iter().enumerate() {
            chosen[index].bits = samples[positions[index]].into();
        }
        let result = operation.eval(&chosen[..samples.len()]);
        match (format, interval) {
            (Some(format), Some(so_far)) => interval = Some(so_far.hull(result.interval(format)?)),
            // A NaN is the result only if it is the result everywhere.
            (Some(format), None) if result == best && format.is_surely_nan(best) => {}
            (None, _) if result.is_exact() && best.is_exact() => differences |= result.bits ^ best.bits,
            _ => return None,
        }
        let Some(next) = (0..samples.len()).find(|&index| positions[index] + 1 < samples[index].len()) else {
            break;
        };
        positions[..next].fill(0);
        positions[next] += 1;
    }
    Some(match format.zip(interval) {
        Some((format, interval)) => Value::within(format, best.bits, interval),
        None => best.with_open(up_to_highest_bit(differences)).defined_if(format.is_none()),
    })
}

/// The result of an integer sum, minimum or maximum, with no more bits open than carries can reach.
/// This is how software rounds a float to a narrower format.
pub(super) fn integer(operation: &Operation, values: &[Value]) -> Option<Value> {
    let (kernel, &[a, b]) = (operation.function.kernel?, values) else { return None };
    let is_sum = matches!(kernel, Kernel::Add | Kernel::Sub);
    let best = operation.eval(values);
    let moves_address = match (a.is_address() && b.is_exact(), b.is_address() && a.is_exact()) {
        (false, false) => false,
        (is_first, _) => {
            kernel == Kernel::Add || operation.flags.contains(Flags::DISJOINT) || (is_sum && is_first)
        }
    };
    if moves_address && !best.poison {
        return Some(Value::address(best.bits));
    }
    let has_open_sign = (a.open | b.open) & operation.result.sign_bit() != 0;
    if !(is_sum || matches!(kernel, Kernel::Min | Kernel::Max)) || has_open_sign {
        return None;
    }
    let mut differences = 0;
    for choice in 0..4 {
        let extreme = with(operation, values, |index, _| fill(choice >> index & 1 == 1));
        differences |= Some(extreme).filter(|it| !it.poison)?.bits ^ best.bits;
    }
    let open = if is_sum { differences | a.open | b.open } else { up_to_highest_bit(differences) };
    Some(best.with_open(open).defined_if(true))
}

/// The notes that an integer operation hands on, when all it does to a float is to move it, to change its
/// sign or to cut off its low bits.
pub(super) fn moved_notes(operation: &Operation, values: &[Value]) -> Notes {
    let width = operation.types[0].bits();
    let whole_bytes =
        |by: Value| (by.is_exact() && by.bits < 64 && by.bits.is_multiple_of(8)).then_some(by.bits as u32);
    match (operation.function.kernel, values) {
        (Some(Kernel::Resize), &[value]) => value.notes,
        (Some(Kernel::Shl), &[value, by]) => {
            whole_bytes(by).map_or(Notes::NONE, |by| Notes::NONE.with(by, value.notes))
        }
        (Some(Kernel::Lshr), &[value, by]) => {
            whole_bytes(by).map_or(Notes::NONE, |by| value.notes.cut(by, width))
        }
        (Some(kernel @ (Kernel::And | Kernel::Or | Kernel::Xor)), &[a, b]) => {
            let fields = (0..width.min(64)).step_by(16).flat_map(|at| [(at, a, b), (at, b, a)]);
            fields.fold(Notes::NONE, |notes, (at, value, mask)| {
                masked_notes(kernel, value.field(at, 64), mask.field(at, 64))
                    .map_or(notes, |field| notes.with(at, field))
            })
        }
        _ => Notes::NONE,
    }
}

/// The notes on the field that starts `value`, after a bitwise operation with an exact `mask`.
fn masked_notes(kernel: Kernel, value: Value, mask: Value) -> Option<Notes> {
    let neutral = fill(kernel == Kernel::And);
    if value.is_address() {
        return ((mask.open | (mask.bits ^ neutral)) as u32 == 0).then(|| value.notes.cut(0, 32));
    }
    let format = value.notes.starting_format()?;
    let (interval, mask) = (value.noted_interval(format)?, mask.field(0, format.bits()));
    let changed = format.magnitude(mask.bits ^ neutral);
    let is_monotone = changed == 0 || (kernel == Kernel::And && changed == up_to_highest_bit(changed));
    let apply = |bits: u128| match kernel {
        Kernel::And => bits & mask.bits,
        Kernel::Or => bits | mask.bits,
        _ => bits ^ mask.bits,
    };
    let ends = turning_points(format, interval, Shape::Monotone).into_iter();
    let hull = ends.map(|bits| Interval::point(format, apply(bits.into()))).reduce(Interval::hull)?;
    (mask.is_exact() && is_monotone)
        .then(|| Value::within(format, apply(value.bits & ones(format.bits())), hull).notes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scalar::{Function, amdgcn, float, int};
    use crate::value::Scalar;

    const FORMAT: Format = Format::Half;
    const HALF: Scalar = Scalar::Float(FORMAT);

    /// A float in an interval that is often at a place where functions turn or jump.
    fn operand(rng: &mut fastrand::Rng) -> Value {
        let all = Interval::up_to(FORMAT.infinity());
        let centre = [0, 0x400, 0x3c00, 0x4000, 0x7c00, rng.i64(0..0x7c00)][rng.usize(..6)] ^ -rng.i64(0..2);
        let [below, above] = [(); 2].map(|()| rng.i64(0..0x8000) >> rng.u32(..24));
        let interval = Interval { low: (centre - below).max(all.low), high: (centre + above).min(all.high) };
        Value::within(FORMAT, Interval::bits_of(FORMAT, centre), interval)
    }

    fn covers(claimed: Value, actual: Value, result: Scalar) -> bool {
        let is_nan = |value| result == HALF && FORMAT.is_surely_nan(value);
        let is_inside = |bound: Interval| actual.interval(FORMAT).is_some_and(|it| bound.hull(it) == bound);
        claimed.poison
            || (!actual.poison
                && ((actual.bits ^ claimed.bits) & !claimed.open == 0 || (is_nan(claimed) && is_nan(actual)))
                && claimed.noted_interval(FORMAT).is_none_or(is_inside))
    }

    /// Whichever numbers the operands turn out to be, the result must be one that was claimed.
    #[test]
    fn a_bounded_result_covers_every_choice_of_operands() {
        let named = |name| float::intrinsic(name).or_else(|| amdgcn::intrinsic(name)).unwrap();
        let (none, short) = (Flags::empty(), Scalar::Int(16));
        let unary = [
            "fabs",
            "sqrt",
            "floor",
            "rint",
            "exp",
            "log",
            "sin",
            "cos",
            "tanh",
            "rcp",
            "rsq",
            "fract",
            "frexp.mant",
        ];
        let binary = [
            float::ADD,
            float::SUB,
            float::MUL,
            float::DIV,
            float::REM,
            float::MINNUM,
            float::MAXIMUM,
            named("copysign"),
            named("pow"),
        ];
        let bitwise = [int::ADD, int::SUB, int::AND, int::OR, int::XOR, int::MAX, int::LSHR];
        let mut cases: Vec<(Function, Flags, Scalar, Vec<Scalar>)> = vec![
            (float::FMA, none, HALF, vec![HALF; 3]),
            (named("fmed3"), none, HALF, vec![HALF; 3]),
            (float::DIV, Flags::NSZ | Flags::FLUSH, HALF, vec![HALF; 2]),
            (float::TO_SIGNED, none, short, vec![HALF]),
            (named("frexp.exp"), none, short, vec![HALF]),
            (float::CLASS, none, Scalar::BOOL, vec![HALF, Scalar::I32]),
            (int::ADD, Flags::NUW, short, vec![short; 2]),
            (int::OR, Flags::DISJOINT, short, vec![short; 2]),
        ];
        cases.extend(unary.map(|name| (named(name), none, HALF, vec![HALF])));
        cases.extend(binary.map(|function| (function, none, HALF, vec![HALF; 2])));
        cases.extend(bitwise.map(|function| (function, none, short, vec![short; 2])));
        cases.extend(
            [Flags::EQUAL, Flags::LESS, Flags::UNEQUAL]
                .map(|it| (float::COMPARE, it, Scalar::BOOL, vec![HALF; 2])),
        );

        let mut rng = fastrand::Rng::with_seed(1);
        for (number, (function, flags, result, types)) in cases.into_iter().enumerate() {
            let operation = Operation::new(function, flags, result, types.iter().copied());
            for _ in 0..1000 {
                let values = Vec::from_iter(types.iter().map(|&ty| match ty {
                    Scalar::I32 => Value::exact(1 << rng.u32(..10)),
                    _ if ty == short && rng.bool() => {
                        Value::exact([8, 0x7fff, 0x8000, 0xfff0, 0x1234][rng.usize(..5)])
                    }
                    _ => operand(&mut rng),
                }));
                let claimed = operation.apply(&values);
                for _ in 0..10 {
                    let chosen =
                        Vec::from_iter(values.iter().map(|&value| match value.noted_interval(FORMAT) {
                            Some(it) => Value::exact(Interval::bits_of(FORMAT, rng.i64(it.low..=it.high))),
                            None => value,
                        }));
                    let actual = operation.apply(&chosen);
                    assert!(
                        covers(claimed, actual, result),
                        "case {number}: {values:x?} gives {claimed:x?}, but {chosen:x?} gives {actual:x?}"
                    );
                }
            }
        }
    }
}
