//! Conversions of one value to or from a float of 8 bits or fewer.
//!
//! Each function takes the value, an e8m0 scale, and the small format's position in [`FORMATS`].

use wavecheck_numerics::{Format as Small, Overflow, Rounding};

use super::{Flags, Function, Operands, Shape, Spread};
use crate::value::Value;

/// The small formats, by the names that intrinsics give them.
pub(crate) const FORMATS: [(&str, Small); 8] = [
    ("fp8", Small::FP8),
    ("bf8", Small::BF8),
    ("fp8.fnuz", Small::FP8_FNUZ),
    ("bf8.fnuz", Small::BF8_FNUZ),
    ("e5m3", Small::E5M3),
    ("fp6", Small::FP6),
    ("bf6", Small::BF6),
    ("fp4", Small::FP4),
];

/// Multiplies a small float by the scale.
pub(crate) const WIDEN: Function =
    Function::new(Spread::Whole, |o| o.round(format(o).decode(o.u(0) as u64) * scale(o)));

/// Divides a wide float by the scale.
pub(crate) const NARROW: Function = Function::new(Spread::Float, |o| {
    let (format, x) = (format(o), o.f(0) / scale(o));
    let bits = format.encode(x);
    if o.has(Flags::SATURATE) && !x.is_nan() && !format.decode(bits).is_finite() {
        Value::guess(
            format.round(x.clamp(f64::MIN, f64::MAX), Rounding::NearestEven, Overflow::Saturate).into(),
        )
    } else if x.is_nan() || format.is_nan(bits) || (x < 0.0 && format == Small::E5M3) {
        Value::guess(bits.into())
    } else {
        Value::exact(bits.into())
    }
})
.shaped(Shape::Monotone);

fn scale(o: &Operands) -> f64 {
    Small::E8M0.decode(o.u(1) as u64)
}

fn format(o: &Operands) -> Small {
    FORMATS[o.u(2) as usize].1
}
