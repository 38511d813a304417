//! How far a result may lie from the nearest float, where the IR does not ask for that.
//!
//! The Language Reference gives no figures, but for `!fpmath`. Those here are from the OpenCL specification's
//! section "Relative Error as ULPs", or follow from how LLVM computes a function. `docs/floats.md` gives the
//! source of each.

use super::open::flush;
use super::{Function, Operands, Spread};
use crate::format::{Format, power_of_two};
use crate::interval::Interval;
use crate::value::Value;

/// How the error depends on the operands and the result. Each comes with a number of ulps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Model {
    /// So many ulps of the result.
    Ulps,
    /// As `exp2(x * log2(e))`: the product's rounding grows into an error of the result's exponent.
    FastExponential,
    /// As `log2(x) * ln(2)`, with an absolute error too.
    FastLogarithm,
    /// As `exp2(y * log2(x))`.
    Power,
    /// The same, or a chain of multiplications, and only for moderate numbers.
    FastPower,
    /// The angle is first scaled to turns, so the error is absolute and grows with it.
    Trigonometric,
    /// So many ulps, but only for moderate numbers: a reciprocal may overflow where a quotient does not.
    Relaxed,
    /// The same for numbers that are more moderate still, since any four of them may be multiplied.
    Regrouped,
    /// A sum whose terms may be added in another order, each step of which rounds. The error is so many
    /// ulps of the terms, however small their sum. Of three operands, the first two are factors.
    Sum,
}

impl Model {
    const ALL: [Self; 9] = [
        Self::Ulps,
        Self::FastExponential,
        Self::FastLogarithm,
        Self::Power,
        Self::FastPower,
        Self::Trigonometric,
        Self::Relaxed,
        Self::Regrouped,
        Self::Sum,
    ];
}

/// Takes a [`Model`], its number of ulps, up to three operands, and the nearest float to their result.
/// Returns that result with its error, and with every bit open where the model gives no bound.
pub(crate) const WITH_ERROR: Function = Function::new(Spread::Own, |o| {
    let (model, nearest) = (Model::ALL[o.u(0) as usize], o.value(o.values.len() - 1));
    let format = o.result().format().unwrap_or(Format::Single);
    let is_special = |index: usize| {
        let (value, x) = (o.value(index), o.f(index));
        o.format(index).is_surely_nan(value) || (value.is_exact() && (x == 0.0 || x.is_infinite()))
    };
    // What a function gives for zeros, infinities and NaNs is exact, unless a flag says otherwise.
    let keeps_special_values = matches!(model, Model::Ulps | Model::Power | Model::Trigonometric);
    if nearest.poison
        || (keeps_special_values && (format.is_surely_nan(nearest) || o.float_operands().any(is_special)))
    {
        return nearest;
    }
    let Some(interval) = nearest.interval(format).and_then(|it| model.bound(o, format, it)) else {
        return nearest.with_open(u128::MAX);
    };
    let result = Value::within(format, nearest.bits, interval);
    let may_flush = o.operation.flushes(format) || !matches!(model, Model::Ulps | Model::Sum);
    if may_flush { flush(format, result, format.fraction() + 1) } else { result }
});

impl Model {
    fn bound(self, o: &Operands, format: Format, nearest: Interval) -> Option<Interval> {
        // The nearest float is half an ulp from the true result, and `libm` up to one more for a `double`.
        let ulps = o.u(1) as f64 + if format == Format::Double { 1.5 } else { 0.5 };
        let operand = |index: usize| o.value(index).interval(o.format(index));
        let size = |index: usize| Some(operand(index)?.magnitude(o.format(index)));
        let relative = |ulps: f64| nearest.widened_within_sign(format, |x| ulps * format.ulp(x));
        let growing = |ulps: f64, per_octave: f64| {
            let octaves = |x: f64| libm::log2(x.abs().max(format.least_normal())).abs();
            nearest.widened_within_sign(format, |x| (ulps + per_octave * octaves(x)) * format.ulp(x))
        };
        let absolute = |error: f64| error.is_finite().then(|| nearest.widened(format, |_| error));
        let is_normal_or_more = |it: Interval| !it.meets(Interval::up_to(format.fraction()));
        // Whether every number is zero, or has an exponent within this part of the format's range.
        let moderate = |part: i32| {
            let limit = power_of_two(format.bias() / part);
            let is_moderate = |size: f64| size == 0.0 || (limit.recip()..=limit).contains(&size);
            let operands = Vec::from_iter(o.float_operands().map(size));
            let underflows = nearest.magnitude(format) == 0.0 && !operands.contains(&Some(0.0));
            let all = operands
                .into_iter()
                .chain([Some(nearest.magnitude(format))])
                .all(|it| it.is_some_and(is_moderate));
            (all && !underflows).then_some(())
        };
        match self {
            Self::Ulps => Some(relative(ulps)),
            Self::FastExponential => Some(growing(ulps, 3.0)),
            Self::FastLogarithm => {
                operand(2).filter(|&it| is_normal_or_more(it))?;
                Some(relative(ulps).widened(format, |_| 4.0 * format.epsilon()))
            }
            Self::Power => {
                operand(2).filter(|&it| is_normal_or_more(it))?;
                Some(growing(ulps, 4.0))
            }
            Self::FastPower => {
                // A real exponent may be applied to the logarithm of the base, which must then be positive.
                let is_integer = o.ty(3).format().is_none();
                operand(2).filter(|it| it.low > 0 || (is_integer && !it.meets(Interval::ZEROS)))?;
                let exponent = if is_integer { o.s(3).unsigned_abs() as f64 } else { size(3)? };
                let is_small = (ulps + 2.0 * exponent) * format.epsilon() < 0.5;
                moderate(2).filter(|()| is_small).map(|()| growing(ulps + 2.0 * exponent, 4.0))
            }
            Self::Trigonometric => absolute((ulps + 2.0 * size(2)?) * format.epsilon()),
            Self::Relaxed | Self::Regrouped => {
                moderate(if self == Self::Relaxed { 2 } else { 4 })?;
                let error = ulps * format.ulp(nearest.magnitude(format));
                Some(nearest.widened_within_sign(format, |_| error))
            }
            Self::Sum => {
                let last = o.values.len() - 2;
                let terms = (2..last).map(size).product::<Option<f64>>()? + size(last)?;
                // No partial sum of so many terms may come near overflowing.
                let is_safe = terms * ulps < format.largest();
                absolute(ulps * (terms * format.epsilon() + format.least_normal())).filter(|_| is_safe)
            }
        }
    }
}

impl Operands<'_> {
    /// The positions of the floats among the operands of [`WITH_ERROR`].
    fn float_operands(&self) -> impl Iterator<Item = usize> {
        (2..self.values.len() - 1).filter(|&index| self.ty(index).format().is_some())
    }
}
