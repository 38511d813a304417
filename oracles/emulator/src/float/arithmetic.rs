//! Sums, products, rounding to integers, and exponents.

use wavecheck_isa::Opcode::{self, Salu as Scalar, VFloat as Vector, VPacked as Packed};
use wavecheck_isa::{Salu as S, VFloat::*, VPacked::*};
use wavecheck_numerics::Real;

use super::env::Env;
use super::output::Output;
use crate::alu::{Alu, Ty};

pub(super) fn alu(opcode: Opcode, output: Output) -> Option<Alu> {
    let ty = output.ty;
    let integer = if ty.bits() == 16 { Ty::I16 } else { Ty::I32 };
    Some(match opcode {
        Vector(AddF32 | AddF16 | AddF64)
        | Packed(PkAddF16 | PkAddBf16 | PkAddF32)
        | Scalar(S::AddF32 | S::AddF16) => {
            output.of_values_or_host(|env, [a, b]| env.add(a, b), |[a, b]| a + b)
        }
        Vector(SubF32 | SubF16) | Scalar(S::SubF32 | S::SubF16) => {
            output.of_values_or_host(|env, [a, b]| env.add(a, -b), |[a, b]| a - b)
        }
        Vector(SubrevF32 | SubrevF16) => {
            output.of_values_or_host(|env, [a, b]| env.add(b, -a), |[a, b]| b - a)
        }
        Vector(MulF32 | MulF16 | MulF64)
        | Packed(PkMulF16 | PkMulBf16 | PkMulF32)
        | Scalar(S::MulF32 | S::MulF16) => {
            output.of_values_or_host(|env, [a, b]| env.mul(a, b), |[a, b]| a * b)
        }

        // In f32 the legacy forms take zero times anything to be zero. In f16 they differ only in
        // how they write their register.
        Vector(MulLegacyF32) => output.of_values(|env, [a, b]| legacy_mul(env, a, b)),
        Vector(MadLegacyF32 | MacLegacyF32) => {
            output.of_values(|env, values| unfused(env, values, legacy_mul))
        }
        Vector(FmaLegacyF32 | FmacLegacyF32) => output.of_values(legacy_fma),
        Vector(MullitF32) => output.of_values(|env, [a, b, c]| {
            let is_unlit = b.is_nan() || b <= f32::MIN.into() || c.is_nan() || c <= 0.0;
            if is_unlit { env.round(f32::MIN.into()) } else { legacy_mul(env, a, b) }
        }),
        Vector(
            FmaF32 | FmaF16 | FmaF64 | FmacF32 | FmacF16 | FmacF64 | FmaakF32 | FmaakF16 | FmaakF64
            | FmamkF32 | FmamkF16 | FmamkF64 | FmaLegacyF16,
        )
        | Packed(PkFmaF16 | PkFmaBf16 | PkFmaF32 | PkFmacF16)
        | Scalar(S::FmacF32 | S::FmacF16 | S::FmaakF32 | S::FmamkF32) => {
            output.of_values_or_host(|env, [a, b, c]| env.fma(a, b, c), |[a, b, c]| a.mul_add(b, c))
        }
        Vector(
            MadF32 | MadF16 | MacF32 | MacF16 | MadakF32 | MadakF16 | MadmkF32 | MadmkF16 | MadLegacyF16,
        ) => output.of_values(|env, values| unfused(env, values, Env::mul)),

        Vector(CeilF32 | CeilF16 | CeilF64) | Scalar(S::CeilF32 | S::CeilF16) => {
            output.of_values(|env, [x]| env.round(x.ceil()))
        }
        Vector(FloorF32 | FloorF16 | FloorF64) | Scalar(S::FloorF32 | S::FloorF16) => {
            output.of_values(|env, [x]| env.round(x.floor()))
        }
        Vector(TruncF32 | TruncF16 | TruncF64) | Scalar(S::TruncF32 | S::TruncF16) => {
            output.of_values(|env, [x]| env.round(x.trunc()))
        }
        Vector(RndneF32 | RndneF16 | RndneF64) | Scalar(S::RndneF32 | S::RndneF16) => {
            output.of_values(|env, [x]| env.round(x.round_ties_even()))
        }
        Vector(FractF32 | FractF16 | FractF64) => output.of_values(|env, [x]| {
            let (fraction, one) = (env.add(x, -x.floor()), env.format.one());
            if fraction == one { one - 1 } else { fraction }
        }),

        Vector(LdexpF32 | LdexpF16 | LdexpF64) => output.of_bits([ty, integer], move |mode, [x, power]| {
            let env = Env::new(ty, mode);
            env.scale(env.read(x), power as i32)
        }),
        Vector(FrexpMantF32 | FrexpMantF16 | FrexpMantF64) => {
            output.of_values(|env, [x]| env.scale(x, -frexp_exponent(x)))
        }
        Vector(FrexpExpI16F16 | FrexpExpI32F32 | FrexpExpI32F64) => {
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
pub(super) fn unfused(env: Env, values: [f64; 3], multiply: fn(Env, f64, f64) -> u64) -> u64 {
    let env = env.flushing();
    let [a, b, c] = values.map(|value| env.value(env.round(value)));
    env.add(env.value(multiply(env, a, b)), c)
}

/// The power of two that takes a magnitude in [0.5, 1) to `x`'s; 0 if there is none.
fn frexp_exponent(x: f64) -> i32 {
    if x.is_finite() && x != 0.0 { Real::new(x).top() + 1 } else { 0 }
}
