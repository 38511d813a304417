//! Types that no register holds: integers of odd widths, and vectors of conditions. Compilers have to
//! widen or split them, and to remember which bits are then left over.

use wavecheck_ir::BinaryOp::*;
use wavecheck_ir::CastOp;
use wavecheck_ir::IntPredicate::*;

use crate::Feature;
use crate::builder::{I8, I16, I32, Ty, Value};
use crate::families::{Row, always, row};
use crate::generator::Generator;

pub const ROWS: &[Row] = &[
    row(Feature::OddWidth, 6, always, |g| chain(g, &[2, 4, 7, 12, 17, 23, 24, 24, 25, 31, 33, 40, 48, 63])),
    row(Feature::Past64Bits, 2, always, |g| chain(g, &[65, 96, 128, 128])),
    row(Feature::ConditionVector, 2, always, conditions),
    row(Feature::ThreeWayCompare, 1, always, three_way_compare),
];

/// Makes a value from two of one type.
type Step = fn(&mut Generator, Value, Value) -> Value;

const STEPS: [Step; 8] = [binary, binary, binary, shift, shift, intrinsic, choose, divide];

/// A few operations at one of these widths.
fn chain(g: &mut Generator, widths: &[u32]) {
    let ty = Ty::int(g.dice.pick(widths));
    let mut value = operand(g, ty);
    for _ in 0..g.dice.range(1..=3) {
        let other = if g.dice.percent(35) { constant(g, ty) } else { operand(g, ty) };
        value = g.dice.pick(&STEPS)(g, value, other);
    }
    let widened = g.ir.resize(value, Ty::int(carrier(ty).bits()), g.dice.flip());
    let result = g.ir.reinterpret(widened, carrier(ty));
    g.offer(result);
}

/// The smallest of the usual types that holds `ty`.
fn carrier(ty: Ty) -> Ty {
    if ty.bits() > 64 { I32.times(ty.dwords()) } else { Ty::int(ty.bits().next_power_of_two().max(8)) }
}

fn operand(g: &mut Generator, ty: Ty) -> Value {
    let carried = g.operand(carrier(ty));
    let bits = g.ir.reinterpret(carried, Ty::int(carried.ty.bits()));
    g.ir.resize(bits, ty, false)
}

fn constant(g: &mut Generator, ty: Ty) -> Value {
    Value { ty, ..g.constant(Ty::int(ty.bits().min(64))) }
}

fn binary(g: &mut Generator, a: Value, b: Value) -> Value {
    g.ir.binary(g.dice.pick(&[Add, Sub, Mul, And, Or, Xor]), a, b)
}

fn shift(g: &mut Generator, a: Value, b: Value) -> Value {
    let width = a.ty.bits();
    let amount = match b.is_constant() {
        true => Value::int(a.ty, g.dice.below(width).into()),
        false => g.ir.with_constant(And, b, (1 << width.ilog2()) - 1),
    };
    g.ir.binary(g.dice.pick(&[Shl, LShr, AShr]), a, amount)
}

fn intrinsic(g: &mut Generator, a: Value, b: Value) -> Value {
    const NAMES: [&str; 9] =
        ["smin", "umax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat", "fshl", "ctpop", "bitreverse"];
    match g.dice.pick(&NAMES) {
        "fshl" => g.ir.overloaded("fshl", &[a, b, Value::int(a.ty, g.dice.below(a.ty.bits()).into())]),
        name @ ("ctpop" | "bitreverse") => {
            let both = g.ir.binary(Xor, a, b);
            g.ir.overloaded(name, &[both])
        }
        name => g.ir.overloaded(name, &[a, b]),
    }
}

fn choose(g: &mut Generator, a: Value, b: Value) -> Value {
    let condition = g.ir.compare(g.dice.pick(&[Ult, Uge, Slt, Sge, Eq]), a, b);
    let other = constant(g, a.ty);
    g.ir.select(condition, a, other)
}

/// The divisor is even, and so not -1. The embedded back end does not divide past 64 bits.
fn divide(g: &mut Generator, a: Value, b: Value) -> Value {
    if a.ty.bits() > 64 {
        return binary(g, a, b);
    }
    let even = g.ir.with_constant(And, b, !1);
    let divisor = g.ir.with_constant(Or, even, 2);
    g.ir.binary(g.dice.pick(&[UDiv, URem, SDiv, SRem]), a, divisor)
}

/// Compares two vectors, and takes the conditions as a bit mask or widens each.
fn conditions(g: &mut Generator) {
    let ty = g.dice.pick(&[I8, I16, I32]).times(g.dice.pick(&[2, 4, 4, 8]));
    let (a, b) = (g.steering(ty), g.operand_or_constant(ty));
    let mut flags = g.ir.compare(g.dice.pick(&[Ult, Sgt, Sle, Ne]), a, b);
    if g.dice.flip() {
        let low_bits = g.ir.cast(CastOp::Trunc, a, flags.ty);
        flags = g.ir.binary(g.dice.pick(&[And, Or, Xor]), flags, low_bits);
    }
    let result = if g.dice.flip() {
        let mask = g.ir.reinterpret(flags, Ty::int(ty.len));
        g.ir.resize(mask, I32, g.dice.flip())
    } else {
        g.ir.resize(flags, ty, g.dice.flip())
    };
    g.offer(result);
}

fn three_way_compare(g: &mut Generator) {
    let (from, to) = (g.scalar_int_type(), g.scalar_int_type());
    let (operands, name) = ([g.steering(from), g.operand_or_constant(from)], g.dice.pick(&["scmp", "ucmp"]));
    let result = g.ir.intrinsic(name, to, &operands);
    g.offer(result);
}
