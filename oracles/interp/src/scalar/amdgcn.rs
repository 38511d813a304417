//! The `llvm.amdgcn` intrinsics that compute within a lane, from the ISA guides' descriptions.
//!
//! A short vector is passed and returned packed into one integer.

use std::f64::consts::TAU;

use super::Spread::{Bits, Whole};
use super::float::{self, float, monotone};
use super::{Flags, Function, Operands, Shape, int, pointer, unsigned};
use crate::format::Format;
use crate::interval::Interval;
use crate::value::{Value, ones, signed};

/// The function of an intrinsic, named without `llvm.amdgcn.` and overloaded types.
pub(crate) fn intrinsic(name: &str) -> Option<Function> {
    bit_intrinsic(name)
        .or_else(|| integer_intrinsic(name))
        .or_else(|| shaped_float_intrinsic(name))
        .or_else(|| float_intrinsic(name))
}

const fn whole(eval: fn(&Operands) -> Value) -> Function {
    Function::new(Whole, eval)
}

fn bit_intrinsic(name: &str) -> Option<Function> {
    Some(match name {
        "ubfe" => Function::new(Bits(1), |o| bit_field(o, false)),
        "sbfe" => Function::new(Bits(1), |o| bit_field(o, true)),
        "alignbyte" => Function::new(Bits(2), |o| unsigned((o.u(0) << 32 | o.u(1)) >> (8 * (o.u(2) & 3)))),
        "perm" => Function::new(Bits(2), |o| pack(4, 8, |i| permuted_byte(o, o.part(2, i, 8)))),
        "bitop3" => Function::new(Bits(3), |o| {
            let literal =
                |row: u32, index: usize| if row >> (2 - index) & 1 == 1 { o.u(index) } else { !o.u(index) };
            let rows = (0..8).filter(|row| o.u(3) >> row & 1 == 1);
            unsigned(rows.fold(0, |all, row| all | literal(row, 0) & literal(row, 1) & literal(row, 2)))
        }),
        "sffbh" => whole(|o| match o.s(0) {
            0 | -1 => int(-1),
            x => int(((x ^ (x >> 127)).leading_zeros() + o.width() - 128).into()),
        }),
        "prng.b32" => whole(|o| unsigned((o.u(0) << 1) ^ if o.s(0) < 0 { 197 } else { 0 })),
        "s.bitreplicate" => Function::new(Bits(1), |o| pack(32, 2, |i| 3 * o.part(0, i, 1))),
        "s.quadmask" => whole(|o| pack(o.width() / 4, 1, |i| (o.part(0, i, 4) != 0).into())),
        "s.wqm" => whole(|o| pack(o.width() / 4, 4, |i| -i128::from(o.part(0, i, 4) != 0))),
        "is.shared" => pointer::IS_SHARED,
        "is.private" => pointer::IS_PRIVATE,
        "addrspacecast.nonnull" => pointer::CAST,
        _ => return None,
    })
}

fn integer_intrinsic(name: &str) -> Option<Function> {
    Some(whole(match name {
        "mul.u24" => |o| int(o.part(0, 0, 24) * o.part(1, 0, 24)),
        "mul.i24" => |o| int(o.signed_part(0, 0, 24) * o.signed_part(1, 0, 24)),
        "mulhi.u24" => |o| int((o.part(0, 0, 24) * o.part(1, 0, 24)) >> 32),
        "mulhi.i24" => |o| int((o.signed_part(0, 0, 24) * o.signed_part(1, 0, 24)) >> 32),
        "lerp" => |o| pack(4, 8, |i| (o.part(0, i, 8) + o.part(1, i, 8) + (o.part(2, i, 8) & 1)) >> 1),
        "sad.u8" => |o| int(distance(o, 0, 8, false) + o.s(2)),
        "sad.hi.u8" => |o| int((distance(o, 0, 8, false) << 16) + o.s(2)),
        "sad.u16" => |o| int(distance(o, 0, 16, false) + o.s(2)),
        "msad.u8" => |o| int(distance(o, 0, 8, true) + o.s(2)),
        "qsad.pk.u16.u8" => |o| pack(4, 16, |i| distance(o, i, 8, false) + o.part(2, i, 16)),
        "mqsad.pk.u16.u8" => |o| pack(4, 16, |i| distance(o, i, 8, true) + o.part(2, i, 16)),
        "mqsad.u32.u8" => |o| pack(4, 32, |i| distance(o, i, 8, true) + o.part(2, i, 32)),
        "udot2" => |o| dot(o, 16, false),
        "udot4" => |o| dot(o, 8, false),
        "udot8" => |o| dot(o, 4, false),
        "sdot2" => |o| dot(o, 16, true),
        "sdot4" => |o| dot(o, 8, true),
        "sdot8" => |o| dot(o, 4, true),
        "sudot4" => |o| mixed_dot(o, 8),
        "sudot8" => |o| mixed_dot(o, 4),
        "cvt.pk.i16" => |o| pack(2, 16, |i| o.s(i as usize).clamp(-0x8000, 0x7fff)),
        "cvt.pk.u16" => |o| pack(2, 16, |i| o.part(i as usize, 0, 32).min(0xffff)),
        "ashr.pk.i8.i32" => |o| pack(2, 8, |i| (o.s(i as usize) >> o.part(2, 0, 5)).clamp(-128, 127)),
        "ashr.pk.u8.i32" => |o| pack(2, 8, |i| (o.s(i as usize) >> o.part(2, 0, 5)).clamp(0, 255)),
        "sat.pk4.i4.i8" => |o| pack(4, 4, |i| o.signed_part(0, i, 8).clamp(-8, 7)),
        "sat.pk4.u4.u8" => |o| pack(4, 4, |i| o.part(0, i, 8).min(15)),
        "add.max.i32" => |o| add_then(o, 32, true, i128::max),
        "add.max.u32" => |o| add_then(o, 32, false, i128::max),
        "add.min.i32" => |o| add_then(o, 32, true, i128::min),
        "add.min.u32" => |o| add_then(o, 32, false, i128::min),
        "pk.add.max.i16" => |o| add_then(o, 16, true, i128::max),
        "pk.add.max.u16" => |o| add_then(o, 16, false, i128::max),
        "pk.add.min.i16" => |o| add_then(o, 16, true, i128::min),
        "pk.add.min.u16" => |o| add_then(o, 16, false, i128::min),
        "cvt.off.f32.i4" => |o| o.round(o.signed_part(0, 0, 4) as f64 / 16.0),
        _ => return None,
    }))
}

/// The float intrinsics that can be bounded on an interval.
///
/// `rcp`, `exp2` and the like each name one instruction, which hardware approximates. Like the emulator, they
/// give the nearest float here. So code that goes on to take their results apart is still compared exactly.
fn shaped_float_intrinsic(name: &str) -> Option<Function> {
    Some(match name {
        "class" => float::CLASS,
        "frexp.mant" => float::FRACTION,
        "frexp.exp" => float(float::exponent).shaped(float::BY_BINADE),
        "fract" => float(|o| match o.f(0) - o.f(0).floor() {
            x if x.is_nan() => o.round(x),
            x => unsigned(o.round(x).bits.min(o.round(1.0).bits - 1)),
        })
        .shaped(Shape::Piecewise(f64::floor)),
        "fmed3" => monotone(median),
        "rcp" => monotone(|o| o.round(o.f(0).recip())),
        "rsq" => monotone(|o| o.round(o.f(0).sqrt().recip())),
        "sqrt" => monotone(|o| o.round(o.f(0).sqrt())),
        "exp2" => float::EXP2,
        "log" => float::LOG2,
        "tanh" => float::TANH,
        "sin" => float(|o| o.round(libm::sin(o.f(0) % 1.0 * TAU))).shaped(Shape::Gentle(TAU)),
        "cos" => float(|o| o.round(libm::cos(o.f(0).fract() * TAU))).shaped(Shape::Gentle(TAU)),
        "fdiv.fast" => float::DIV,
        _ => return None,
    })
}

fn float_intrinsic(name: &str) -> Option<Function> {
    Some(float(match name {
        "fmul.legacy" => |o| o.round(if o.f(0) == 0.0 || o.f(1) == 0.0 { 0.0 } else { o.f(0) * o.f(1) }),
        "fma.legacy" => |o| match o.f(0) == 0.0 || o.f(1) == 0.0 {
            // The guides return the addend itself, and LLVM folds this to a sum with +0.
            true => o.round(o.f(2)).or_else(o.round(o.f(2) + 0.0)),
            false => float::fma(o),
        },
        "cvt.pkrtz" => |o| half_toward_zero(o, 0).with_field(16, half_toward_zero(o, 1)),
        "cvt.pknorm.i16" => |o| pack(2, 16, |i| normalised(o.f(i as usize), -1.0, 32767.0)),
        "cvt.pknorm.u16" => |o| pack(2, 16, |i| normalised(o.f(i as usize), 0.0, 65535.0)),
        "cvt.pk.u8.f32" => |o| {
            // The guides do not say how it rounds.
            let shift = 8 * (o.u(1) & 3);
            let insert = |x: f64| unsigned(o.u(2) & !(0xff << shift) | u128::from(x as u8) << shift);
            insert(o.f(0).round_ties_even()).or_else(insert(o.f(0)))
        },
        "trig.preop" => two_over_pi,
        "cubeid" => |o| cube(o, |face, _| face as f64),
        "cubesc" => |o| cube(o, |face, [x, _, z]| [-z, z, x, x, x, -x][face]),
        "cubetc" => |o| cube(o, |face, [_, y, z]| [-y, -y, z, -z, -y, -y][face]),
        "cubema" => |o| cube(o, |face, point| 2.0 * point[face / 2]),
        "rcp.legacy" => |o| o.approximately(o.f(0).recip()),
        "rsq.legacy" | "rsq.clamp" => |o| o.approximately(o.f(0).sqrt().recip()),
        "log.clamp" => |o| o.approximately(libm::log2(o.f(0))),
        "fmad.ftz" => |o| o.approximately(o.f(0) * o.f(1) + o.f(2)),
        "fdot2" | "fdot2.f16.f16" => |o| float_dot(o, Format::Half),
        "fdot2.bf16.bf16" | "fdot2.f32.bf16" | "fdot2c.f32.bf16" => |o| float_dot(o, Format::BFloat),
        _ => return None,
    }))
}

/// Joins `count` fields of `width` bits, lowest first.
fn pack(count: u32, width: u32, field: impl Fn(u32) -> i128) -> Value {
    unsigned((0..count).fold(0, |all, i| all | (field(i) as u128 & ones(width)) << (i * width)))
}

fn bit_field(o: &Operands, is_signed: bool) -> Value {
    let [from, length] = [1, 2].map(|index| o.u(index) as u32 % o.width());
    match length {
        0 => unsigned(0),
        _ if is_signed => int(signed((o.s(0) >> from) as u128, length)),
        _ => unsigned(o.u(0) >> from & ones(length)),
    }
}

fn permuted_byte(o: &Operands, selector: i128) -> i128 {
    let bytes = (o.u(0) << 32 | o.u(1)) as i128;
    match selector {
        0..8 => bytes >> (8 * selector),
        8..12 => -(bytes >> (16 * (selector - 8) + 15) & 1),
        12 => 0,
        _ => -1,
    }
}

/// The sum of absolute differences between the first operand, less `skipped` parts, and the second.
fn distance(o: &Operands, skipped: u32, width: u32, ignore_zeros: bool) -> i128 {
    let counted = (0..32 / width).filter(|&i| !ignore_zeros || o.part(1, i, width) != 0);
    counted.map(|i| (o.part(0, i + skipped, width) - o.part(1, i, width)).abs()).sum()
}

fn dot(o: &Operands, width: u32, is_signed: bool) -> Value {
    let part = |index, i, width| o.part_as(is_signed, index, i, width);
    let sum = (0..32 / width).map(|i| part(0, i, width) * part(1, i, width)).sum::<i128>() + part(2, 0, 32);
    int(if o.is_set(3) { saturate(sum, 32, is_signed) } else { sum })
}

/// Each vector follows a flag that says whether it is signed.
fn mixed_dot(o: &Operands, width: u32) -> Value {
    let part = |index, i| o.part_as(o.is_set(index - 1), index, i, width);
    let sum = (0..32 / width).map(|i| part(1, i) * part(3, i)).sum::<i128>() + o.s(4);
    int(if o.is_set(5) { saturate(sum, 32, true) } else { sum })
}

/// A saturating sum, then a minimum or maximum. The last operand clamps negative results to zero.
fn add_then(o: &Operands, width: u32, is_signed: bool, choose: fn(i128, i128) -> i128) -> Value {
    pack(32 / width, width, |i| {
        let part = |index| o.part_as(is_signed, index, i, width);
        let result = choose(saturate(part(0) + part(1), width, is_signed), part(2));
        if o.is_set(3) { result.max(0) } else { result }
    })
}

fn saturate(number: i128, width: u32, is_signed: bool) -> i128 {
    let most = ones(width - u32::from(is_signed)) as i128;
    number.clamp(if is_signed { -most - 1 } else { 0 }, most)
}

/// With a quiet NaN among them, the guides give the least of the operands. What a signaling one does depends
/// on the mode, and the guides and LLVM's folds disagree on the order of the zeros.
fn median(o: &Operands) -> Value {
    let mut sorted = [0, 1, 2].map(|index| o.f(index));
    sorted.sort_by(f64::total_cmp);
    let result = if sorted.iter().any(|x| x.is_nan()) { o.f(0).min(o.f(1)).min(o.f(2)) } else { sorted[1] };
    match result {
        _ if o.has_signaling_nan() => o.approximately(result),
        0.0 => Value::within(o.format(0), o.round(result).bits, Interval::ZEROS),
        _ => o.round(result),
    }
}

fn half_toward_zero(o: &Operands, index: usize) -> Value {
    match o.f(index) {
        x if x.is_nan() => Format::Half.nan(o.has_signaling_nan()),
        x => {
            let bits = Format::Half.encode_toward_zero(x);
            let may_flush = o.has(Flags::FLUSH_OTHERS) && Format::Half.is_denormal(bits);
            unsigned(bits).with_open(if may_flush { bits } else { 0 })
        }
    }
}

/// The 53 places of 2/pi that the second operand numbers, counted from the first that matter to
/// reducing the first operand.
fn two_over_pi(o: &Operands) -> Value {
    let exponent = o.part(0, 1, 52) as u32 & 0x7ff;
    let skipped = 53 * (o.u(1) as u32 % 32) + exponent.saturating_sub(1077);
    let power = i128::from(exponent >= 1968) * 128 - 53 - i128::from(skipped);
    let places = wavecheck_numerics::places_of_two_over_pi(skipped);
    // A denormal result is cut, not rounded.
    let lost = (-1074 - power).clamp(0, 63);
    o.round(crate::format::scale((places >> lost << lost) as f64, power))
}

fn normalised(x: f64, least: f64, scale: f64) -> i128 {
    (x.clamp(least, 1.0) * scale).round_ties_even() as i128
}

/// Finds the face of the cube that a direction points at: +x, -x, +y, -y, +z or -z.
fn cube(o: &Operands, result: fn(usize, [f64; 3]) -> f64) -> Value {
    let point = [0, 1, 2].map(|index| o.f(index));
    let [x, y, z] = point.map(f64::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    o.round(result(2 * axis + usize::from(point[axis] < 0.0), point))
}

/// Each target rounds these in its own way, even when the sum is exact.
fn float_dot(o: &Operands, format: Format) -> Value {
    let part = |index, i| format.decode(o.part(index, i, 16) as u128);
    let addend = if o.ty(2).format().is_some() { o.f(2) } else { part(2, 0) };
    let sum = part(0, 0) * part(1, 0) + part(0, 1) * part(1, 1) + addend;
    match o.result().format() {
        None if !sum.is_nan() => Value::guess(format.encode(sum)),
        _ => o.approximately(sum),
    }
}

impl Operands<'_> {
    /// The `i`th field of `width` bits of an operand.
    fn part(&self, index: usize, i: u32, width: u32) -> i128 {
        (self.u(index) >> (i * width) & ones(width)) as i128
    }

    fn signed_part(&self, index: usize, i: u32, width: u32) -> i128 {
        signed(self.part(index, i, width) as u128, width)
    }

    fn part_as(&self, is_signed: bool, index: usize, i: u32, width: u32) -> i128 {
        if is_signed { self.signed_part(index, i, width) } else { self.part(index, i, width) }
    }
}
