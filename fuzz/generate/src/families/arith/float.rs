//! Float expressions that have one right answer.
//!
//! IEEE 754 fixes every result here but for a NaN's bits and the sign of an extreme of zeros. So a
//! NaN is replaced before its bits can be seen, and such a zero is made positive.

use crate::Feature;
use crate::families::{Row, always, row, weighted};
use crate::generator::Generator;
use crate::text::{BFLOAT, DOUBLE, FLOAT, HALF, I1, I8, I16, I32, I64, Scalar, Ty, Value};

pub const ROWS: &[Row] = &[
    row(Feature::Float, 6, always, expression),
    row(Feature::FloatCompare, 2, always, comparison),
    row(Feature::FloatCompare, 1, always, class),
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
    let element = match g.dice.pick(&[FLOAT, FLOAT, FLOAT, FLOAT, HALF, HALF, HALF, DOUBLE, DOUBLE, BFLOAT]) {
        BFLOAT if !g.plan.allows(Feature::BFloat) => HALF,
        element => element,
    };
    g.note_if(element == BFLOAT, Feature::BFloat);
    element.times(if element != DOUBLE && g.dice.percent(25) { 2 } else { 1 })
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

/// Whether a NaN is quiet is open, so the test takes both kinds or neither.
fn class(g: &mut Generator) {
    let ty = float_type(g).element();
    let classes = Value::i32(g.dice.below(1 << 8) << 2 | g.dice.pick(&[0, 3]));
    let value = term(g, ty, 1).value;
    let result = g.ir.intrinsic(format_args!("is.fpclass.{}", ty.mangled()), I1, &[value, classes]);
    g.offer(result);
}

fn to_integer(g: &mut Generator) {
    let (ty, integer) = (float_type(g), g.dice.pick(&[I32, I32, I64, I16, I8]));
    let (source, integer) = (term(g, ty, 1), integer.times(ty.len));
    if g.dice.percent(25) {
        let name = g.dice.pick(&["fptosi", "fptoui"]);
        let name = format_args!("{name}.sat.{}.{}", integer.mangled(), ty.mangled());
        let result = g.ir.intrinsic(name, integer, &[source.value]);
        return g.offer(result);
    }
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

/// Writes an operation on terms of less than this depth.
type Operation = fn(&mut Generator, Ty, u32) -> Term;

const OPERATIONS: &[(Operation, u32)] = &[
    (sum, 6),
    (product, 4),
    (fused, 4),
    (extreme, 4),
    (resize, 4),
    (round, 2),
    (copy_sign, 2),
    (scale, 1),
    (quotient_or_root, 1),
];

fn operation(g: &mut Generator, ty: Ty, depth: u32) -> Term {
    let operation = weighted(OPERATIONS.iter().copied(), g.dice.bits() as u8).unwrap_or(sum);
    operation(g, ty, depth - 1)
}

fn terms<const N: usize>(g: &mut Generator, ty: Ty, depth: u32) -> [Term; N] {
    std::array::from_fn(|_| term(g, ty, depth))
}

fn sum(g: &mut Generator, ty: Ty, depth: u32) -> Term {
    let [a, b] = terms(g, ty, depth);
    let exponent = a.exponent.zip(b.exponent).map(|(a, b)| a.max(b) + 1);
    Term::new(g.ir.binary(g.dice.pick(&["fadd", "fadd", "fsub"]), a.value, b.value), exponent)
}

fn product(g: &mut Generator, ty: Ty, depth: u32) -> Term {
    let [a, b] = terms(g, ty, depth);
    Term::new(g.ir.binary("fmul", a.value, b.value), a.exponent.zip(b.exponent).map(|(a, b)| a + b))
}

fn fused(g: &mut Generator, ty: Ty, depth: u32) -> Term {
    let [a, b, c] = terms(g, ty, depth);
    let exponent = a.exponent.zip(b.exponent).zip(c.exponent).map(|((a, b), c)| c.max(a + b) + 1);
    Term::new(g.ir.overloaded("fma", &[a.value, b.value, c.value]), exponent)
}

fn round(g: &mut Generator, ty: Ty, depth: u32) -> Term {
    let a = term(g, ty, depth);
    let name = g.dice.pick(&["floor", "ceil", "trunc", "rint", "round", "roundeven"]);
    Term::new(g.ir.overloaded(name, &[a.value]), a.exponent)
}

fn copy_sign(g: &mut Generator, ty: Ty, depth: u32) -> Term {
    let [magnitude, sign] = terms(g, ty, depth);
    let sign = without_nan(g, sign);
    Term::new(g.ir.overloaded("copysign", &[magnitude.value, sign]), magnitude.exponent)
}

fn scale(g: &mut Generator, ty: Ty, depth: u32) -> Term {
    let (a, bits) = (term(g, ty, depth), g.steering(I32.times(ty.len)));
    let power = g.ir.with_constant("ashr", bits, g.dice.pick(&[8, 23, 27, 29]));
    let name = format_args!("ldexp.{}.{}", ty.mangled(), power.ty.mangled());
    Term::new(g.ir.intrinsic(name, ty, &[a.value, power]), None)
}

fn quotient_or_root(g: &mut Generator, ty: Ty, depth: u32) -> Term {
    let a = term(g, ty, depth).value;
    if g.dice.percent(40) {
        return Term::new(g.ir.overloaded("sqrt", &[a]), None);
    }
    let b = term(g, ty, 0).value;
    Term::new(g.ir.binary("fdiv", a, b), None)
}

fn resize(g: &mut Generator, ty: Ty, depth: u32) -> Term {
    let other = if ty.element() == FLOAT { g.dice.pick(&[HALF, HALF, DOUBLE]) } else { FLOAT };
    let source = term(g, other.times(ty.len), depth);
    let opcode = if other.element_bits() < ty.element_bits() { "fpext" } else { "fptrunc" };
    Term::new(g.ir.cast(opcode, source.value, ty), source.exponent)
}

/// The extreme of two or three numbers, or a clamp.
fn extreme(g: &mut Generator, ty: Ty, depth: u32) -> Term {
    const NAMES: [&str; 2] = ["minnum", "maxnum"];
    let [a, b] = terms(g, ty, depth);
    let exponent = a.exponent.zip(b.exponent).map(|(a, b)| a.max(b).max(8));
    if g.dice.percent(25) {
        return Term::new(
            g.ir.overloaded(g.dice.pick(&["minimum", "maximum"]), &[a.value, b.value]),
            exponent,
        );
    }
    let operands = [without_nan(g, a), without_nan(g, b)];
    let mut value = g.ir.overloaded(g.dice.pick(&NAMES), &operands);
    if g.dice.flip() {
        let bound = g.constant(ty);
        value = g.ir.overloaded(g.dice.pick(&NAMES), &[value, bound]);
    }
    Term::new(g.ir.binary("fadd", value, Value::zero(ty)), exponent)
}
