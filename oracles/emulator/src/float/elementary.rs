//! Reciprocals, roots, transcendental functions and cube maps.
//!
//! Hardware approximates the functions, mostly to within one unit in the last place. These give the
//! nearest value, which is one of the results that the guides allow.

use std::f64::consts::TAU;

use wavecheck_numerics::{Rounding, places_of_two_over_pi};

use super::env::Env;
use super::output::Output;
use crate::alu::{Alu, Ty};

pub(super) fn alu(operation: &str, output: Output) -> Option<Alu> {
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
    Some(match operation {
        "rcp" | "rcp_iflag" => approximate(true, f64::recip),
        "rsq" => approximate(true, |x| x.sqrt().recip()),
        "sqrt" => approximate(true, f64::sqrt),
        "exp" | "exp_legacy" => approximate(true, libm::exp2),
        "log" | "log_legacy" => approximate(true, libm::log2),
        "sin" => approximate(false, sine_of_turns),
        "cos" => approximate(false, |x| sine_of_turns(0.25 - (x - x.round()).abs())),
        "tanh" => approximate(false, libm::tanh),
        "cubeid" => cube(0),
        "cubesc" => cube(1),
        "cubetc" => cube(2),
        "cubema" => cube(3),
        "trig_preop" => output.of_bits([ty, Ty::U32], move |mode, [x, segment]| {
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
