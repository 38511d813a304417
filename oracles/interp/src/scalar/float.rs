//! Float instructions and intrinsics.

use std::cmp::Ordering;

use super::Spread::{Bits, Float, Own, Whole};
use super::{Flags, Function, Kernel, Operands, Shape, boolean, int, unsigned};
use crate::format::{Format, scale, split, sum_to_odd};
use crate::interval::Interval;
use crate::value::{Scalar, Value, ones};

// `f64` has more than twice the precision of the narrower formats, so rounding twice is harmless.
pub(crate) const ADD: Function = monotone(|o| o.round(o.f(0) + o.f(1))).vectorised(Kernel::FloatAdd);
pub(crate) const SUB: Function = monotone(|o| o.round(o.f(0) - o.f(1))).vectorised(Kernel::FloatSub);
pub(crate) const MUL: Function = monotone(|o| o.round(o.f(0) * o.f(1))).vectorised(Kernel::FloatMul);
pub(crate) const DIV: Function = monotone(|o| o.round(o.f(0) / o.f(1)));
pub(crate) const REM: Function = float(|o| o.round(o.f(0) % o.f(1)));
pub(crate) const FMA: Function = monotone(fma).vectorised(Kernel::FloatFma);
pub(crate) const NEG: Function =
    Function::new(Bits(1), |o| unsigned(o.u(0) ^ o.result().sign_bit())).shaped(Shape::Monotone);
pub(crate) const ABS: Function =
    Function::new(Bits(1), |o| unsigned(o.format(0).magnitude(o.u(0)))).shaped(Shape::Monotone);
pub(crate) const COMPARE: Function =
    float(|o| boolean(o.holds(o.f(0).partial_cmp(&o.f(1))))).shaped(Shape::Comparison);

/// The second operand, with any poison of the first.
pub(crate) const INFECT: Function = Function::new(Own, |o| o.value(1).infected_by(o.value(0)));

/// `fpext` and `fptrunc`.
pub(crate) const CONVERT: Function = monotone(|o| o.round(o.f(0)));
pub(crate) const TO_UNSIGNED: Function =
    monotone(|o| o.to_int(false).0.poison_if(!o.to_int(false).1)).partial();
pub(crate) const TO_SIGNED: Function = monotone(|o| o.to_int(true).0.poison_if(!o.to_int(true).1)).partial();
/// `uitofp`, or `sitofp` with `Flags::SIGNED`.
pub(crate) const FROM_INT: Function = Function::new(Whole, from_int).vectorised(Kernel::IntToFloat);

pub(crate) const MINNUM: Function = monotone(|o| o.minnum(Ordering::Less));
pub(crate) const MAXNUM: Function = monotone(|o| o.minnum(Ordering::Greater));
pub(crate) const MINIMUM: Function = monotone(|o| o.minimum(Ordering::Less));
pub(crate) const MAXIMUM: Function = monotone(|o| o.minimum(Ordering::Greater));

/// The function of a float intrinsic, named without `llvm.` and overloaded types. Those such as `exp` give
/// the nearest float, to which lowering adds the error that [`super::accuracy`] allows.
pub(crate) fn intrinsic(name: &str) -> Option<Function> {
    Some(match name {
        "fabs" => ABS,
        "copysign" => {
            Function::new(Bits(2), |o| unsigned(o.format(0).magnitude(o.u(0)) | o.u(1) & o.format(1).sign()))
                .shaped(Shape::Monotone)
        }
        "sqrt" => monotone(|o| o.round(o.f(0).sqrt())),
        "floor" => monotone(|o| o.round(o.f(0).floor())),
        "ceil" => monotone(|o| o.round(o.f(0).ceil())),
        "trunc" => monotone(|o| o.round(o.f(0).trunc())),
        "round" => monotone(|o| o.round(o.f(0).round())),
        "rint" | "nearbyint" | "roundeven" => monotone(|o| o.round(o.f(0).round_ties_even())),
        "lround" | "llround" => monotone(|o| o.rounded_to_int(o.f(0).round())),
        "lrint" | "llrint" => monotone(|o| o.rounded_to_int(o.f(0).round_ties_even())),
        "fptoui.sat" => monotone(|o| o.to_int(false).0),
        "fptosi.sat" => monotone(|o| o.to_int(true).0),
        "canonicalize" => monotone(|o| {
            if o.f(0).is_nan() && !o.has(Flags::KEEPS_SIGNALING) {
                o.format(0).nan(false)
            } else {
                o.round(o.f(0))
            }
        }),
        "ldexp" => monotone(|o| o.round(scale(o.f(0), o.s(1)))),
        "is.fpclass" => CLASS,
        "minnum" => MINNUM,
        "maxnum" => MAXNUM,
        "minimum" => MINIMUM,
        "maximum" => MAXIMUM,
        "minimumnum" => monotone(|o| o.minimum_number(Ordering::Less)),
        "maximumnum" => monotone(|o| o.minimum_number(Ordering::Greater)),
        "exp" => monotone(|o| o.round(libm::exp(o.f(0)))),
        "exp2" => EXP2,
        "exp10" => monotone(|o| o.round(libm::exp10(o.f(0)))),
        "log" => monotone(|o| o.round(libm::log(o.f(0)))),
        "log2" => LOG2,
        "log10" => monotone(|o| o.round(libm::log10(o.f(0)))),
        "sin" => SIN,
        "cos" => COS,
        "tan" => float(|o| o.round(libm::tan(o.f(0)))),
        "tanh" => TANH,
        "pow" => float(|o| {
            if o.has_signaling_nan() { o.approximately(f64::NAN) } else { o.round(libm::pow(o.f(0), o.f(1))) }
        })
        .shaped(Shape::Power),
        "powi" => monotone(|o| o.round(libm::pow(o.f(0), o.s(1) as f64))),
        _ => return None,
    })
}

/// The functions of both results of a float intrinsic that returns a pair.
pub(crate) fn pair(name: &str) -> Option<[Function; 2]> {
    Some(match name {
        "frexp" => [
            FRACTION,
            float(|o| exponent(o).with_open(if o.f(0).is_finite() { 0 } else { !0 })).shaped(BY_BINADE),
        ],
        "sincos" => [SIN, COS],
        "modf" => [
            float(|o| o.round(if o.f(0).is_infinite() { 0.0 } else { o.f(0).fract() }.copysign(o.f(0)))),
            float(|o| o.round(o.f(0).trunc())),
        ],
        _ => return None,
    })
}

const SIN: Function = float(|o| o.round(libm::sin(o.f(0)))).shaped(Shape::Gentle(1.0));
const COS: Function = float(|o| o.round(libm::cos(o.f(0)))).shaped(Shape::Gentle(1.0));
pub(super) const EXP2: Function = monotone(|o| o.round(libm::exp2(o.f(0))));
pub(super) const LOG2: Function = monotone(|o| o.round(libm::log2(o.f(0))));
pub(super) const TANH: Function = monotone(|o| o.round(libm::tanh(o.f(0))));

/// The shape of `frexp`'s results, which jump from one power of two to the next.
pub(super) const BY_BINADE: Shape = Shape::Piecewise(|x| {
    if x == 0.0 || x.is_infinite() { x } else { scale(x.signum(), (parts(x).1 - 1).into()) }
});
pub(super) const FRACTION: Function = float(|o| o.round(parts(o.f(0)).0)).shaped(BY_BINADE);
pub(crate) const CLASS: Function = float(|o| {
    let (format, x) = (o.format(0), o.f(0));
    let by_sign = |negative: u32| if x.is_sign_negative() { negative } else { 11 - negative };
    let class = match format.magnitude(o.u(0)) {
        _ if x.is_nan() => u32::from(!format.is_signaling(o.u(0))),
        _ if x.is_infinite() => by_sign(2),
        0 => by_sign(5),
        magnitude if format.is_denormal(magnitude) => by_sign(4),
        _ => by_sign(3),
    };
    boolean(o.u(1) >> class & 1 == 1)
})
.shaped(Shape::Class);

pub(super) const fn float(eval: fn(&Operands) -> Value) -> Function {
    Function::new(Float, eval)
}

pub(super) const fn monotone(eval: fn(&Operands) -> Value) -> Function {
    float(eval).shaped(Shape::Monotone)
}

pub(super) fn exponent(o: &Operands) -> Value {
    int(parts(o.f(0)).1.into())
}

fn parts(x: f64) -> (f64, i32) {
    if x == 0.0 || !x.is_finite() { (x, 0) } else { split(x) }
}

pub(super) fn fma(o: &Operands) -> Value {
    match o.format(0) {
        Format::Double => o.round(o.f(0).mul_add(o.f(1), o.f(2))),
        _ => o.round(sum_to_odd(o.f(0) * o.f(1), o.f(2))),
    }
}

fn from_int(o: &Operands) -> Value {
    let is_negative = o.has(Flags::SIGNED) && o.s(0) < 0;
    let magnitude = if is_negative { o.s(0).unsigned_abs() } else { o.u(0) };
    // Unless `f64` is the goal, the bits that it cannot hold are folded into its last one.
    let excess = match o.result() {
        Scalar::Float(Format::Double) => 0,
        _ => (128 - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS),
    };
    let x = ((magnitude >> excess | u128::from(magnitude & ones(excess) != 0)) << excess) as f64;
    o.round(if is_negative { -x } else { x }).poison_if(o.has(Flags::NNEG) && o.s(0) < 0)
}

impl Operands<'_> {
    /// An operand's format. One that is not a float is read as `float`.
    pub(super) fn format(&self, index: usize) -> Format {
        self.ty(index).format().unwrap_or(Format::Single)
    }

    pub(super) fn f(&self, index: usize) -> f64 {
        self.format(index).decode(self.u(index))
    }

    pub(super) fn has_signaling_nan(&self) -> bool {
        let signals = |index: usize| self.ty(index).format().is_some_and(|f| f.is_signaling(self.u(index)));
        (0..self.values.len()).any(signals)
    }

    /// The correctly rounded result.
    pub(super) fn round(&self, x: f64) -> Value {
        let format = self.result().format().unwrap_or(Format::Single);
        if x.is_nan() { format.nan(self.has_signaling_nan()) } else { unsigned(format.encode(x)) }
    }

    /// The result of a function whose accuracy nothing states.
    pub(super) fn approximately(&self, x: f64) -> Value {
        Value::guess(self.round(x).bits)
    }

    /// The first operand truncated and saturated, and whether it was in range.
    fn to_int(&self, is_signed: bool) -> (Value, bool) {
        let x = self.f(0).trunc();
        let limit = scale(1.0, (self.result().bits() - u32::from(is_signed)).into());
        match is_signed {
            true => (self.saturated(x as i128), (-limit..limit).contains(&x)),
            false => (unsigned((x as u128).min(self.result().mask())), (0.0..limit).contains(&x)),
        }
    }

    fn rounded_to_int(&self, x: f64) -> Value {
        let result = self.saturated(x as i128);
        if x.is_nan() || result != int(x as i128) { Value::guess(result.bits) } else { result }
    }

    /// The lesser or greater of two numbers, with -0 below +0.
    fn extreme(&self, wanted: Ordering) -> Value {
        unsigned(self.u(usize::from(self.f(0).total_cmp(&self.f(1)) != wanted)))
    }

    fn minimum(&self, wanted: Ordering) -> Value {
        if self.f(0).is_nan() || self.f(1).is_nan() { self.round(f64::NAN) } else { self.extreme(wanted) }
    }

    fn minimum_number(&self, wanted: Ordering) -> Value {
        match (self.f(0).is_nan(), self.f(1).is_nan()) {
            (false, false) => self.extreme(wanted),
            (true, _) => self.round(self.f(1)),
            (false, true) => self.round(self.f(0)),
        }
    }

    /// LLVM's versions differ on the order of the zeros, and a signaling NaN may count as quiet.
    fn minnum(&self, wanted: Ordering) -> Value {
        let result = self.minimum_number(wanted);
        if self.has_signaling_nan() {
            result.or_else(self.round(f64::NAN))
        } else if self.f(0) == self.f(1) && self.u(0) != self.u(1) {
            Value::within(self.format(0), result.bits, Interval::ZEROS)
        } else {
            result
        }
    }
}
