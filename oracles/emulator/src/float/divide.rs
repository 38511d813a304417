//! The helpers of the Newton-Raphson sequence for correctly rounded division.
//!
//! The guides' pseudocode cannot be followed to the letter: `div_scale` scales by 2^64 in either
//! direction where `div_fmas` would undo only 2^32 in one, and `div_fixup` looks for overflow in the
//! denominator, which it has just ruled out. The definitions here are the nearest ones under which
//! the sequence divides correctly.

use wavecheck_isa::Opcode::{self, VFloat as Vector};
use wavecheck_isa::VFloat::*;
use wavecheck_numerics::Format;

use super::env::Env;
use super::output::Output;
use crate::alu::{Alu, Ty};

pub(super) fn alu(opcode: Opcode, output: Output) -> Option<Alu> {
    let ty = output.ty;
    Some(match opcode {
        Vector(DivScaleF32 | DivScaleF64) => Alu::strict_with_flag(ty, [ty; 3], move |mode, bits| {
            let (scaled, flag) = scale(Env::new(ty, mode), bits);
            (output.modify(mode, scaled), flag)
        }),
        Vector(DivFmasF32 | DivFmasF64) => {
            output.of_bits([ty, ty, ty, Ty::Flag], move |mode, [a, b, quotient, was_scaled]| {
                let env = Env::new(ty, mode);
                let [a, b, quotient] = [a, b, quotient].map(|bits| env.value(bits));
                // Scaling leaves a huge quotient above 1, and a tiny one below.
                let direction = if quotient.abs() >= 2.0 { 1 } else { -1 };
                env.scaled_fma(a, b, quotient, was_scaled as i32 * direction * step(env.format))
            })
        }
        Vector(DivFixupF32 | DivFixupF16 | DivFixupF64 | DivFixupLegacyF16) => output.of_values(fixup),
        _ => return None,
    })
}

/// The power of two by which operands are scaled.
fn step(format: Format) -> i32 {
    if format == Format::F64 { 128 } else { 64 }
}

/// The biased exponent of a value of the format.
fn exponent(format: Format, value: f64) -> i32 {
    (format.magnitude(format.encode(value)) >> format.fraction_bits()) as i32
}

/// Scales the denominator or the numerator away from the ends of the range, and tells whether the
/// quotient is scaled as a result.
fn scale(env: Env, bits: [u64; 3]) -> (u64, bool) {
    let ([value, denominator, numerator], format) = (bits.map(|bits| env.read(bits)), env.format);
    if denominator == 0.0 || numerator == 0.0 {
        return (format.nan() | format.sign_bit(), false);
    }
    let is_tiny = |value: f64| exponent(format, value) == 0;
    let (step, huge_gap) = (step(format), if format == Format::F64 { 768 } else { 96 });
    let tiny_exponent = if format == Format::F64 { 53 } else { 23 };
    let (for_denominator, for_numerator) =
        if exponent(format, numerator) - exponent(format, denominator) >= huge_gap {
            (step, 0)
        } else if is_tiny(denominator) {
            (step, step)
        } else {
            match (is_tiny(1.0 / denominator), is_tiny(numerator / denominator)) {
                (true, true) => (-step, 0),
                (true, false) => (-step, -step),
                (false, true) => (0, step),
                (false, false) if exponent(format, numerator) <= tiny_exponent => (step, step),
                (false, false) => (0, 0),
            }
        };
    let power = if value == denominator { for_denominator } else { for_numerator };
    (env.scale(value, power), for_denominator != for_numerator)
}

/// Gives a quotient its sign, and replaces it in the special cases.
fn fixup(env: Env, [quotient, denominator, numerator]: [f64; 3]) -> u64 {
    let is_ordinary = |value: f64| value.is_finite() && value != 0.0;
    if numerator.is_nan() {
        return env.round(numerator);
    }
    if !is_ordinary(numerator) || !is_ordinary(denominator) {
        return env.round(numerator / denominator);
    }
    let (format, sign) = (env.format, numerator.signum() * denominator.signum());
    let underflow_gap = format.min_exponent() - format.fraction_bits() as i32 - 1;
    if format == Format::F16 {
        env.round(quotient.copysign(sign))
    } else if exponent(format, numerator) - exponent(format, denominator) < underflow_gap {
        env.scale(sign, i32::MIN)
    } else if !quotient.is_finite() {
        env.scale(sign, i32::MAX)
    } else {
        env.round(quotient.copysign(sign))
    }
}
