//! Statements on floats.
//!
//! Most have one right answer. IEEE 754 fixes every result of theirs but for a NaN's bits and the sign of an extreme
//! of zeros. So a NaN is replaced before its bits can be seen, and such a zero is made positive. The others have
//! fast-math flags, approximate functions, bare NaNs or flushed denormals, and their results go to the sink.

mod approximate;
mod term;

use wavecheck_ir::{CastOp, Flags, FloatPredicate};

use self::term::{Shape, Term, bias};
use crate::Feature;
use crate::builder::{BFLOAT, DOUBLE, FLOAT, HALF, I1, I8, I16, I32, I64, Ty, Value};
use crate::families::{Row, row};
use crate::generator::Generator;

pub const ROWS: &[Row] = &[
    row(Feature::Float, 6, has_place, expression),
    row(Feature::FloatCompare, 2, has_place, comparison),
    row(Feature::FloatCompare, 1, has_place, class),
    row(Feature::FloatToInt, 2, has_place, to_integer),
    row(Feature::FastMath, 6, can_sink, approximate::fast_math),
    row(Feature::Transcendental, 4, can_sink, approximate::transcendental),
    row(Feature::FloatInstruction, 2, can_sink, approximate::instruction),
];

fn can_sink(g: &Generator) -> bool {
    g.can_sink()
}

/// Where denormals may be flushed, no result is exact.
fn has_place(g: &Generator) -> bool {
    g.frame.attributes.flushes.is_none() || g.can_sink()
}

fn float_type(g: &mut Generator) -> Ty {
    let element = match g.dice.pick(&[FLOAT, FLOAT, FLOAT, FLOAT, HALF, HALF, HALF, DOUBLE, DOUBLE, BFLOAT]) {
        BFLOAT if !g.plan.allows(Feature::BFloat) => HALF,
        element => element,
    };
    g.note_if(element == BFLOAT, Feature::BFloat);
    element.times(if element == DOUBLE { 1 } else { g.dice.pick(&[1, 1, 1, 1, 1, 1, 2, 2, 2, 4]) })
}

/// An expression without fast-math flags.
fn plain(g: &Generator, ty: Ty, depth: u32) -> Shape {
    Shape { ty, depth, loose: g.frame.attributes.flushes.map(|_| Flags::empty()) }
}

fn deliver(g: &mut Generator, shape: Shape, result: Value) {
    if shape.loose.is_some() { g.sink(result) } else { g.offer(result) }
}

fn expression(g: &mut Generator) {
    let (ty, depth) = (float_type(g), g.dice.range(1..=2));
    let shape = plain(g, ty, depth);
    let result = shape.operation(g);
    let result = shape.without_nan(g, result);
    deliver(g, shape, result);
}

fn comparison(g: &mut Generator) {
    let ty = float_type(g).element();
    let shape = plain(g, ty, 1);
    let (a, b) = (shape.term(g), shape.inner().term(g));
    let predicate = any_predicate(g);
    let mut result = g.ir.compare_floats(predicate, a.value, b.value);
    if g.dice.flip() {
        let (x, y) = if g.dice.flip() { (a, b) } else { (b, a) };
        let chosen = g.ir.select(result, x.value, y.value);
        result = shape.without_nan(g, Term::new(chosen, x.exponent.zip(y.exponent).map(|(x, y)| x.max(y))));
    }
    deliver(g, shape, result);
}

/// Any but the two that are always false and always true.
fn any_predicate(g: &mut Generator) -> FloatPredicate {
    g.dice.pick(&FloatPredicate::ALL[1..15])
}

/// Whether a NaN is quiet is open, so the test takes both kinds or neither.
fn class(g: &mut Generator) {
    let ty = float_type(g).element();
    let (shape, classes) = (plain(g, ty, 1), Value::i32(g.dice.below(1 << 8) << 2 | g.dice.pick(&[0, 3])));
    let value = shape.term(g).value;
    let result = g.ir.intrinsic("is.fpclass", I1, &[value, classes]);
    deliver(g, shape, result);
}

fn to_integer(g: &mut Generator) {
    let (ty, integer) = (float_type(g), g.dice.pick(&[I32, I32, I64, I16, I8]));
    let ty = ty.times(ty.len.min(2));
    let shape = plain(g, ty, 1);
    let (source, integer) = (shape.term(g), integer.times(ty.len));
    if g.dice.percent(25) {
        let result = g.ir.intrinsic(g.dice.pick(&["fptosi.sat", "fptoui.sat"]), integer, &[source.value]);
        return deliver(g, shape, result);
    }
    let mut value = shape.without_nan(g, source);
    if source.exponent.is_none_or(|exponent| exponent >= integer.element_bits() - 1) {
        let limit = 2f64.powi(bias(ty).min(integer.element_bits() - 2) as i32);
        value = g.ir.overloaded("maxnum", &[value, Value::float(ty, -limit)]);
        value = g.ir.overloaded("minnum", &[value, Value::float(ty, limit)]);
    }
    let result = if g.dice.flip() {
        g.ir.cast(CastOp::FPToSI, value, integer)
    } else {
        let magnitude = g.ir.overloaded("fabs", &[value]);
        g.ir.cast(CastOp::FPToUI, magnitude, integer)
    };
    deliver(g, shape, result);
}
