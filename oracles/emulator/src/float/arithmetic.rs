//! Sums, products, rounding to integers, and exponents.

use wavecheck_numerics::Real;

use super::env::Env;
use super::output::Output;
use crate::alu::{Alu, Ty};

pub(super) fn alu(operation: &str, output: Output) -> Option<Alu> {
    let ty = output.ty;
    let integer = if ty.bits() == 16 { Ty::I16 } else { Ty::I32 };
    Some(match operation {
        "add" => output.of_values_or_host(|env, [a, b]| env.add(a, b), |[a, b]| a + b),
        "sub" => output.of_values_or_host(|env, [a, b]| env.add(a, -b), |[a, b]| a - b),
        "subrev" => output.of_values_or_host(|env, [a, b]| env.add(b, -a), |[a, b]| b - a),
        "mul" => output.of_values_or_host(|env, [a, b]| env.mul(a, b), |[a, b]| a * b),

        // In f32 the legacy forms take zero times anything to be zero. In f16 they differ only in
        // how they write their register.
        "mul_legacy" => output.of_values(|env, [a, b]| legacy_mul(env, a, b)),
        "mad_legacy" if ty == Ty::F32 => output.of_values(|env, values| unfused(env, values, legacy_mul)),
        "fma_legacy" | "fmac_legacy" if ty == Ty::F32 => output.of_values(legacy_fma),
        "mullit" => output.of_values(|env, [a, b, c]| {
            let is_unlit = b.is_nan() || b <= f32::MIN.into() || c.is_nan() || c <= 0.0;
            if is_unlit { env.round(f32::MIN.into()) } else { legacy_mul(env, a, b) }
        }),
        "fma" | "fmac" | "fmaak" | "fmamk" | "fma_legacy" => {
            output.of_values_or_host(|env, [a, b, c]| env.fma(a, b, c), |[a, b, c]| a.mul_add(b, c))
        }
        "mad" | "mac" | "madak" | "madmk" | "mad_legacy" => {
            output.of_values(|env, values| unfused(env, values, Env::mul))
        }

        "ceil" => output.of_values(|env, [x]| env.round(x.ceil())),
        "floor" => output.of_values(|env, [x]| env.round(x.floor())),
        "trunc" => output.of_values(|env, [x]| env.round(x.trunc())),
        "rndne" => output.of_values(|env, [x]| env.round(x.round_ties_even())),
        "fract" => output.of_values(|env, [x]| {
            let (fraction, one) = (env.add(x, -x.floor()), env.format.one());
            if fraction == one { one - 1 } else { fraction }
        }),

        "ldexp" => output.of_bits([ty, integer], move |mode, [x, power]| {
            let env = Env::new(ty, mode);
            env.scale(env.read(x), power as i32)
        }),
        "frexp_mant" => output.of_values(|env, [x]| env.scale(x, -frexp_exponent(x))),
        "frexp_exp_i16" | "frexp_exp_i32" => {
            Alu::strict(integer, [ty], move |mode, [x]| frexp_exponent(Env::new(ty, mode).read(x)) as u64)
        }
        _ => return None,
    })
}

fn legacy_mul(env: Env, a: f64, b: f64) -> u64 {
    if a == 0.0 || b == 0.0 { 0 } else { env.mul(a, b) }
}

fn legacy_fma(env: Env, values: [f64; 3]) -> u64 {
    let env = env.flushing();
    let [a, b, c] = values.map(|value| env.value(env.round(value)));
    if a == 0.0 || b == 0.0 { env.round(c) } else { env.fma(a, b, c) }
}

/// A multiplication and an addition that each round, and flush denormals.
fn unfused(env: Env, values: [f64; 3], multiply: fn(Env, f64, f64) -> u64) -> u64 {
    let env = env.flushing();
    let [a, b, c] = values.map(|value| env.value(env.round(value)));
    env.add(env.value(multiply(env, a, b)), c)
}

/// The power of two that takes a magnitude in [0.5, 1) to `x`'s; 0 if there is none.
fn frexp_exponent(x: f64) -> i32 {
    if x.is_finite() && x != 0.0 { Real::new(x).top() + 1 } else { 0 }
}
