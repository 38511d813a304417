//! Reciprocals, roots, transcendental functions and cube maps.
//!
//! Hardware approximates the functions, mostly to within one unit in the last place. These give the
//! nearest value, which is one of the results that the guides allow.

use std::f64::consts::TAU;

use wavecheck_isa::Opcode::{self, VFloat as Vector};
use wavecheck_isa::VFloat::*;
use wavecheck_numerics::{Rounding, places_of_two_over_pi};

use super::env::Env;
use super::output::Output;
use crate::alu::{Alu, Ty};

pub(super) fn alu(opcode: Opcode, output: Output) -> Option<Alu> {
    let ty = output.ty;
    let approximate = |flushes_f32: bool, function: fn(f64) -> f64| {
        output.of_bits([ty], move |mode, [x]| {
            let env = Env::new(ty, mode).with_rounding(Rounding::NearestEven);
            let env = if flushes_f32 && ty == Ty::F32 { env.flushing() } else { env };
            env.round(function(env.read(x)))
        })
    };
    let cube = |part: usize| {
        output.of_bits([ty; 3], move |mode, bits| {
            let env = Env::new(ty, mode).flushing();
            env.round(cube_face(bits.map(|bits| env.read(bits)))[part])
        })
    };
    Some(match opcode {
        Vector(RcpF32 | RcpF16 | RcpF64 | RcpBf16 | SRcpF32 | SRcpF16 | RcpIflagF32) => {
            approximate(true, f64::recip)
        }
        Vector(RsqF32 | RsqF16 | RsqF64 | RsqBf16 | SRsqF32 | SRsqF16) => {
            approximate(true, |x| x.sqrt().recip())
        }
        Vector(SqrtF32 | SqrtF16 | SqrtF64 | SqrtBf16 | SSqrtF32 | SSqrtF16) => approximate(true, f64::sqrt),
        Vector(ExpF32 | ExpF16 | ExpBf16 | SExpF32 | SExpF16 | ExpLegacyF32) => approximate(true, libm::exp2),
        Vector(LogF32 | LogF16 | LogBf16 | SLogF32 | SLogF16 | LogLegacyF32) => approximate(true, libm::log2),
        Vector(SinF32 | SinF16 | SinBf16) => approximate(false, sine_of_turns),
        Vector(CosF32 | CosF16 | CosBf16) => {
            approximate(false, |x| sine_of_turns(0.25 - (x - x.round()).abs()))
        }
        Vector(TanhF32 | TanhF16 | TanhBf16) => approximate(false, libm::tanh),
        Vector(CubeidF32) => cube(0),
        Vector(CubescF32) => cube(1),
        Vector(CubetcF32) => cube(2),
        Vector(CubemaF32) => cube(3),
        Vector(TrigPreopF64) => output.of_bits([ty, Ty::U32], move |mode, [x, segment]| {
            two_over_pi(Env::new(ty, mode), (x >> 52 & 0x7ff) as u32, segment as u32 % 32)
        }),
        _ => return None,
    })
}

/// `sin(2 * pi * turns)`, exact at every quarter turn.
fn sine_of_turns(turns: f64) -> f64 {
    let rest = if turns == 0.0 { turns } else { turns - turns.round() };
    let folded = if rest.abs() > 0.25 { 0.5_f64.copysign(rest) - rest } else { rest };
    libm::sin(folded * TAU)
}

/// The face that a direction points at, the two coordinates on it, and twice the major axis.
fn cube_face([x, y, z]: [f64; 3]) -> [f64; 4] {
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, 2.0 * z] } else { [4.0, x, -y, 2.0 * z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, 2.0 * y] } else { [2.0, x, z, 2.0 * y] }
    } else if x < 0.0 {
        [1.0, z, -y, 2.0 * x]
    } else {
        [0.0, -z, -y, 2.0 * x]
    }
}

/// A 53-bit segment of 2/pi, less the places that cannot matter to an angle with this exponent.
fn two_over_pi(env: Env, exponent: u32, segment: u32) -> u64 {
    let skipped = 53 * segment + exponent.saturating_sub(1077);
    let lift = if exponent >= 1968 { 128 } else { 0 };
    env.with_rounding(Rounding::TowardZero)
        .scale(places_of_two_over_pi(skipped) as f64, lift - 53 - skipped as i32)
}
