//! Single integer operations, and small graphs of them.

use wavecheck_ir::BinaryOp::{self, *};
use wavecheck_ir::IntPredicate::*;

use crate::Feature;
use crate::builder::{I1, I8, I16, I32, I64, Operation, Ty, Value};
use crate::families::{Row, always, row};
use crate::generator::Generator;

pub const ROWS: &[Row] = &[
    row(Feature::Binary, 8, always, binary),
    row(Feature::Shift, 4, always, shift),
    row(Feature::SharedSubterms, 12, always, shared_subterms),
    row(Feature::Select, 4, always, select),
    row(Feature::Predicate, 3, always, predicate),
    row(Feature::MinMax, 3, always, min_max),
    row(Feature::Saturate, 2, always, saturate),
    row(Feature::BitCount, 2, always, bit_count),
    row(Feature::Funnel, 2, always, funnel),
    row(Feature::Divide, 1, always, divide),
    row(Feature::NoWrap, 4, always, super::bounded::chain),
];

const ARITHMETIC: &[BinaryOp] = &[Add, Add, Sub, Mul, And, Or, Xor, Xor];
const SHIFTS: [BinaryOp; 3] = [Shl, LShr, AShr];
pub const EXTREMES: [&str; 4] = ["smin", "smax", "umin", "umax"];

fn binary(g: &mut Generator) {
    let ty = g.int_type();
    let mut operands = [g.operand(ty), g.operand_or_constant(ty)];
    if g.dice.percent(20) {
        operands.reverse();
    }
    let result = g.ir.binary(g.dice.pick(ARITHMETIC), operands[0], operands[1]);
    g.offer(result);
}

/// A shift amount below the width of `ty`'s elements.
pub fn shift_amount(g: &mut Generator, ty: Ty) -> Value {
    let width = ty.element_bits();
    match g.dice.below(10) {
        0..=2 => g.masked(ty, width - 1),
        3..=4 => Value::int(ty, g.dice.pick(&[1, width / 4, width / 2, width / 4 * 3, width - 1]).into()),
        5 => Value::pattern(ty, [0; 3].map(|_| g.dice.below(width).into())),
        _ => Value::int(ty, g.dice.below(width).into()),
    }
}

fn shift(g: &mut Generator) {
    let ty = g.int_type();
    let (value, amount) = (g.operand_or_constant(ty), shift_amount(g, ty));
    let result = g.ir.binary(g.dice.pick(&SHIFTS), value, amount);
    g.offer(result);
}

/// A graph of related operations over a few leaves. Terms are used several times, which is what
/// folds into three-operand instructions tend to get wrong.
fn shared_subterms(g: &mut Generator) {
    /// The operations of one graph. `None` is a complement.
    type Theme = &'static [Option<Operation>];
    const fn of(op: BinaryOp) -> Option<Operation> {
        Some(Operation::Binary(op))
    }
    const fn extreme(index: usize) -> Option<Operation> {
        Some(Operation::Intrinsic(EXTREMES[index]))
    }
    const THEMES: [Theme; 8] = [
        &[of(And), of(Or), of(Xor)],
        &[of(And), of(Or), of(Xor)],
        &[of(And), of(Or), of(Xor), of(Xor)],
        &[of(And), of(Or), of(Xor), of(Xor), None],
        &[of(And), of(Or), of(Xor), None, of(Shl), of(LShr), of(Add)],
        &[of(Add), of(Add), of(Sub), of(Mul), of(Shl)],
        &[extreme(0), extreme(1), extreme(2), extreme(3), of(Sub)],
        &[of(Add), of(Sub), of(Xor), of(AShr), of(LShr), of(And)],
    ];
    let (ty, theme) = (if g.dice.flip() { I32 } else { g.int_type() }, g.dice.pick(&THEMES));
    let mut terms: Vec<_> = (0..g.dice.range(2..=3)).map(|_| g.operand(ty)).collect();
    let mut unused = terms.clone();
    if g.dice.percent(25) {
        terms.push(g.constant(ty));
    }
    for _ in 0..g.dice.range(3..=8) {
        let mut term = |g: &mut Generator, fresh_percent| {
            let fresh = g.dice.percent(fresh_percent).then(|| unused.last().copied());
            let term = fresh.flatten().unwrap_or_else(|| g.dice.pick(&terms));
            unused.retain(|&other| other != term);
            term
        };
        let (operation, a) = (g.dice.pick(theme), term(g, 85));
        let result = match operation {
            None => g.ir.with_constant(Xor, a, u64::MAX),
            Some(Operation::Binary(shift)) if SHIFTS.contains(&shift) => {
                g.ir.with_constant(shift, a, g.dice.range(1..=ty.element_bits() - 1).into())
            }
            Some(operation) => {
                let b = Some(term(g, 50)).filter(|&b| b != a).unwrap_or_else(|| term(g, 100));
                let [a, b] = if g.dice.flip() { [a, b] } else { [b, a] };
                g.ir.apply(operation, a, b)
            }
        };
        terms.push(result);
        unused.push(result);
    }
    unused.into_iter().for_each(|root| g.offer(root));
}

fn select(g: &mut Generator) {
    let ty = if g.dice.percent(70) { g.int_type() } else { g.any_type(8) };
    let [a, b] = [(); 2].map(|()| g.operand_or_constant(ty));
    let condition = match ty.is_vector() && ty.is_int() && ty.len <= 4 && g.dice.flip() {
        true => {
            let other = g.steering(ty);
            g.ir.compare(g.dice.pick(&[Ult, Sgt, Ne, Sle]), a, other)
        }
        false => g.condition(),
    };
    let mut result = g.ir.select(condition, a, b);
    if g.dice.percent(10) {
        result = g.ir.freeze(result);
    }
    g.offer(result);
}

/// Conditions as values: combined with each other, or widened into arithmetic.
fn predicate(g: &mut Generator) {
    let mut result = g.comparison();
    for _ in 0..g.dice.below(3) {
        let other = if g.dice.percent(20) { Value::int(I1, 1) } else { g.condition() };
        result = g.ir.binary(g.dice.pick(&[And, Or, Xor]), result, other);
    }
    if g.dice.flip() {
        g.share(result);
        let ty = g.scalar_int_type();
        let (number, other) = (g.convert(result, ty), g.operand(ty));
        result = g.ir.binary(g.dice.pick(&[Add, Sub, And, Or, Xor]), other, number);
    }
    g.offer(result);
}

/// Extremes of two or three values, and clamps.
fn min_max(g: &mut Generator) {
    let (ty, first) = (g.int_type(), g.dice.index(EXTREMES.len()));
    let mut result = g.operand(ty);
    for step in 0..g.dice.range(1..=2) {
        let other = g.operand_or_constant(ty);
        let opposite = usize::from(step == 1 && g.dice.flip());
        result = g.ir.overloaded(EXTREMES[first ^ opposite], &[result, other]);
    }
    g.offer(result);
}

fn saturate(g: &mut Generator) {
    let ty = g.int_type();
    let operands = [g.operand(ty), g.operand_or_constant(ty)];
    let result = g.ir.overloaded(g.dice.pick(&["uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"]), &operands);
    g.offer(result);
}

fn bit_count(g: &mut Generator) {
    let ty = g.int_type();
    let (value, no_poison) = (g.operand(ty), Value::zero(I1));
    let result = match g.dice.pick(&["ctlz", "cttz", "abs", "ctpop", "bitreverse", "bswap"]) {
        name @ ("ctlz" | "cttz" | "abs") => g.ir.overloaded(name, &[value, no_poison]),
        "bswap" if ty.element() == I8 => g.ir.overloaded("bitreverse", &[value]),
        name => g.ir.overloaded(name, &[value]),
    };
    g.offer(result);
}

fn funnel(g: &mut Generator) {
    let ty = g.int_type();
    let high = g.operand(ty);
    let low = if g.dice.percent(30) { high } else { g.operand_or_constant(ty) };
    let amount = if g.dice.percent(30) { g.steering(ty) } else { shift_amount(g, ty) };
    let result = g.ir.overloaded(g.dice.pick(&["fshl", "fshr"]), &[high, low, amount]);
    g.offer(result);
}

/// Divisors are never 0 or -1. Narrow operands lead compilers to divide through floats.
fn divide(g: &mut Generator) {
    let ty = g.dice.pick(&[I32, I32, I32, I32, I16, I16, I8, I64]);
    let opcode = g.dice.pick(&[UDiv, URem, SDiv, SRem]);
    let narrow = |g: &mut Generator, value: Value| {
        let shift = if matches!(opcode, SDiv | SRem) { AShr } else { LShr };
        if g.dice.flip() { g.ir.with_constant(shift, value, g.dice.below(ty.bits()).into()) } else { value }
    };
    let dividend = g.operand(ty);
    let dividend = narrow(g, dividend);
    let divisor = if g.dice.flip() {
        Value::int(ty, g.dice.pick(&[2, 3, 5, 7, 10, 16, 100, 127, -2, -7, -128_i64]) as u64)
    } else {
        let bits = g.operand(ty);
        let bits = narrow(g, bits);
        let even = g.ir.with_constant(And, bits, !1);
        g.ir.with_constant(Or, even, 2)
    };
    let result = g.ir.binary(opcode, dividend, divisor);
    g.offer(result);
}
