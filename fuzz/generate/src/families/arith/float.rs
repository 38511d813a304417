//! Float expressions that have one right answer.
//!
//! IEEE 754 fixes every result here but for a NaN's bits and the sign of an extreme of zeros. So a
//! NaN is replaced before its bits can be seen, and such a zero is made positive.

use crate::Feature;
use crate::families::{Row, always, row};
use crate::generator::Generator;
use crate::text::{DOUBLE, FLOAT, HALF, I8, I16, I32, I64, Scalar, Ty, Value};

pub const ROWS: &[Row] = &[
    row(Feature::Float, 6, always, expression),
    row(Feature::FloatCompare, 2, always, comparison),
    row(Feature::FloatToInt, 2, always, to_integer),
];

/// A float, and what is known of its size.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    /// If it is finite: a power of two that its magnitude does not exceed.
    exponent: Option<u32>,
}

impl Term {
    fn new(value: Value, exponent: Option<u32>) -> Self {
        Self { value, exponent: exponent.filter(|&exponent| exponent <= bias(value.ty)) }
    }
}

/// The exponent bias, which is also the largest exponent.
fn bias(ty: Ty) -> u32 {
    match ty.scalar {
        Scalar::Half => 15,
        Scalar::Double => 1023,
        _ => 127,
    }
}

fn float_type(g: &mut Generator) -> Ty {
    g.dice.pick(&[FLOAT, FLOAT, FLOAT, FLOAT, HALF, HALF, DOUBLE, DOUBLE, HALF.times(2), FLOAT.times(2)])
}

fn expression(g: &mut Generator) {
    let (ty, depth) = (float_type(g), g.dice.range(1..=2));
    let result = operation(g, ty, depth);
    let result = without_nan(g, result);
    g.offer(result);
}

fn comparison(g: &mut Generator) {
    const PREDICATES: [&str; 14] =
        ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno"];
    let ty = float_type(g).element();
    let (a, b) = (term(g, ty, 1), term(g, ty, 0));
    let mut result = g.ir.compare(g.dice.pick(&PREDICATES), a.value, b.value);
    if g.dice.flip() {
        let (x, y) = if g.dice.flip() { (a, b) } else { (b, a) };
        let chosen = g.ir.select(result, x.value, y.value);
        result = without_nan(g, Term::new(chosen, x.exponent.and(y.exponent)));
    }
    g.offer(result);
}

fn to_integer(g: &mut Generator) {
    let (ty, integer) = (float_type(g), g.dice.pick(&[I32, I32, I64, I16, I8]));
    let (source, integer) = (term(g, ty, 1), integer.times(ty.len));
    let mut value = without_nan(g, source);
    if source.exponent.is_none_or(|exponent| exponent >= integer.element_bits() - 1) {
        let limit = 2f64.powi(bias(ty).min(integer.element_bits() - 2) as i32);
        value = g.ir.overloaded("maxnum", &[value, Value::float(ty, -limit)]);
        value = g.ir.overloaded("minnum", &[value, Value::float(ty, limit)]);
    }
    let result = if g.dice.flip() {
        g.ir.cast("fptosi", value, integer)
    } else {
        let magnitude = g.ir.overloaded("fabs", &[value]);
        g.ir.cast("fptoui", magnitude, integer)
    };
    g.offer(result);
}

fn without_nan(g: &mut Generator, term: Term) -> Value {
    if term.exponent.is_some() {
        return term.value;
    }
    let (is_nan, stand_in) = (g.ir.compare("uno", term.value, term.value), g.constant(term.value.ty));
    g.ir.select(is_nan, stand_in, term.value)
}

/// A leaf or an operation, sometimes with a sign change that can fold into its user.
fn term(g: &mut Generator, ty: Ty, depth: u32) -> Term {
    let mut term = if depth > 0 && g.dice.flip() { operation(g, ty, depth) } else { leaf(g, ty) };
    if g.dice.percent(12) {
        term.value = g.ir.overloaded("fabs", &[term.value]);
    }
    if g.dice.percent(15) {
        term.value = g.ir.unary("fneg", term.value);
    }
    term
}

fn leaf(g: &mut Generator, ty: Ty) -> Term {
    match g.dice.below(10) {
        0..=1 => Term::new(g.constant(ty), Some(8)),
        2..=3 => {
            let integer = g.dice.pick(&[I8, I8, I16, I32, I32, I64]).times(ty.len);
            let source = g.operand(integer);
            Term::new(g.ir.cast(g.dice.pick(&["sitofp", "uitofp"]), source, ty), Some(integer.element_bits()))
        }
        4 => {
            // Clearing the exponent's top bit leaves a magnitude below 2, subnormals included.
            let bits = g.operand(ty.as_int());
            let small = g.ir.with_constant("and", bits, !(1 << (ty.element_bits() - 2)));
            Term::new(g.ir.reinterpret(small, ty), Some(1))
        }
        _ => Term::new(g.operand(ty), None),
    }
}

fn operation(g: &mut Generator, ty: Ty, depth: u32) -> Term {
    let sum = |a: Option<u32>, b: Option<u32>| Some(a?.max(b?) + 1);
    let product = |a: Option<u32>, b: Option<u32>| Some(a? + b?);
    let name = g.dice.pick(&[
        "fadd", "fadd", "fsub", "fmul", "fmul", "fma", "fma", "extreme", "extreme", "copysign", "round",
        "resize", "resize",
    ]);
    if name == "resize" {
        return resize(g, ty, depth);
    }
    let a = term(g, ty, depth - 1);
    if name == "round" {
        let rounded = g.ir.overloaded(g.dice.pick(&["floor", "ceil", "trunc", "rint"]), &[a.value]);
        return Term::new(rounded, a.exponent);
    }
    let b = term(g, ty, depth - 1);
    match name {
        "extreme" => extreme(g, a, b),
        "copysign" => {
            let sign = without_nan(g, b);
            Term::new(g.ir.overloaded(name, &[a.value, sign]), a.exponent)
        }
        "fma" => {
            let c = term(g, ty, 0);
            let exponent = sum(product(a.exponent, b.exponent), c.exponent);
            Term::new(g.ir.overloaded(name, &[a.value, b.value, c.value]), exponent)
        }
        "fmul" => Term::new(g.ir.binary(name, a.value, b.value), product(a.exponent, b.exponent)),
        _ => Term::new(g.ir.binary(name, a.value, b.value), sum(a.exponent, b.exponent)),
    }
}

fn resize(g: &mut Generator, ty: Ty, depth: u32) -> Term {
    let other = if ty.element() == FLOAT { g.dice.pick(&[HALF, HALF, DOUBLE]) } else { FLOAT };
    let source = term(g, other.times(ty.len), depth - 1);
    let opcode = if other.element_bits() < ty.element_bits() { "fpext" } else { "fptrunc" };
    Term::new(g.ir.cast(opcode, source.value, ty), source.exponent)
}

/// The extreme of two or three numbers, or a clamp.
fn extreme(g: &mut Generator, a: Term, b: Term) -> Term {
    const NAMES: [&str; 2] = ["minnum", "maxnum"];
    let (ty, operands) = (a.value.ty, [without_nan(g, a), without_nan(g, b)]);
    let mut value = g.ir.overloaded(g.dice.pick(&NAMES), &operands);
    if g.dice.flip() {
        let bound = g.constant(ty);
        value = g.ir.overloaded(g.dice.pick(&NAMES), &[value, bound]);
    }
    let exponent = a.exponent.zip(b.exponent).map(|(a, b)| a.max(b).max(8));
    Term::new(g.ir.binary("fadd", value, Value::zero(ty)), exponent)
}
