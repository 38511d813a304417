//! Operations on the elements of vectors.

use wavecheck_ir::BinaryOp::*;

use crate::Feature;
use crate::builder::{HALF, I8, I16, I32, I64, Ty, Value};
use crate::families::{Row, always, row};
use crate::generator::Generator;

pub const ROWS: &[Row] = &[
    row(Feature::Element, 4, always, |g| element(g, false)),
    row(Feature::DynamicIndex, 3, always, |g| element(g, true)),
    row(Feature::Shuffle, 4, always, shuffle),
    row(Feature::WideArithmetic, 2, always, wide_arithmetic),
    row(Feature::VectorCast, 2, always, cast),
    row(Feature::Reduce, 1, always, reduce),
];

/// A vector type, often that of a value in scope.
fn vector_type(g: &mut Generator) -> Ty {
    const SMALL: [Ty; 7] =
        [I8.times(4), I8.times(8), I16.times(2), I16.times(4), I16.times(8), HALF.times(4), I64.times(2)];
    match g.existing(|ty| ty.is_vector() && !ty.is_pointer()) {
        Some(value) if g.dice.flip() => value.ty,
        _ if g.dice.flip() => g.dice.pick(&SMALL),
        _ => I32.times(g.tuple_dwords(32).max(2)),
    }
}

fn element(g: &mut Generator, is_dynamic: bool) {
    let ty = vector_type(g);
    let index = match is_dynamic {
        true => g.masked(I32, (1 << ty.len.ilog2()) - 1),
        false => Value::i32(g.dice.below(ty.len)),
    };
    let result = if g.dice.flip() {
        let vector = g.steering(ty);
        g.ir.extract(vector, index)
    } else {
        let (vector, element) = (g.operand_or_constant(ty), g.operand_or_constant(ty.element()));
        g.ir.insert(vector, element, index)
    };
    g.offer(result);
}

fn shuffle(g: &mut Generator) {
    let ty = vector_type(g);
    let (a, b) = (g.operand(ty), g.operand_or_constant(ty));
    let len = if ty.dwords() <= 8 && g.dice.percent(25) { 2 * ty.len } else { ty.len };
    let (start, step) = (g.dice.below(2 * ty.len), g.dice.pick(&[0, 1, 1, 2, 2 * ty.len - 1]));
    let is_regular = g.dice.flip();
    let pick = |i| if is_regular { (start + i * step) % (2 * ty.len) } else { g.dice.below(2 * ty.len) };
    let result = g.ir.shuffle(a, b, (0..len).map(pick));
    g.offer(result);
}

fn wide_arithmetic(g: &mut Generator) {
    let ty = vector_type(g).as_int();
    let (a, b) = (g.operand(ty), g.operand_or_constant(ty));
    let result = g.ir.binary(g.dice.pick(&[Add, Xor, Sub, And, Or]), a, b);
    g.offer(result);
}

fn cast(g: &mut Generator) {
    let len = g.dice.pick(&[2, 2, 4]);
    let mut widths = [I8, I16, I32];
    g.dice.shuffle(&mut widths);
    let source = g.operand(widths[0].times(len));
    let result = g.ir.resize(source, widths[1].times(len), g.dice.flip());
    g.offer(result);
}

fn reduce(g: &mut Generator) {
    let (ty, name) = (
        vector_type(g).as_int(),
        g.dice.pick(&["add", "add", "mul", "xor", "and", "or", "umax", "umin", "smax", "smin"]),
    );
    let vector = g.operand(ty);
    let result = g.ir.intrinsic(&format!("vector.reduce.{name}"), ty.element(), &[vector]);
    g.offer(result);
}
