//! Trees of float operations.

use wavecheck_ir::BinaryOp::{AShr, And, FAdd, FDiv, FMul, FRem, FSub, Or};
use wavecheck_ir::{CastOp, Flags, FloatPredicate};

use super::any_predicate;
use crate::Feature;
use crate::builder::{DOUBLE, FLOAT, HALF, I8, I16, I32, I64, Spread, Ty, Value};
use crate::families::arith::idioms::median_of;
use crate::families::weighted;
use crate::generator::Generator;

/// The flags under which a bound stays narrow only for operands of moderate size.
pub const INEXACT: Flags = Flags::AFN.union(Flags::ARCP).union(Flags::REASSOC);
/// The first LLVM that compiles `minimumnum` and `maximumnum`.
const MINIMUMNUM_SINCE: u32 = 20;

/// A float, and what is known of its size.
#[derive(Clone, Copy)]
pub struct Term {
    pub value: Value,
    /// If it is finite: a power of two that its magnitude does not exceed.
    pub exponent: Option<u32>,
}

impl Term {
    pub fn new(value: Value, exponent: Option<u32>) -> Self {
        Self { value, exponent: exponent.filter(|&exponent| exponent <= bias(value.ty)) }
    }
}

/// The exponent bias, which is also the largest exponent.
pub fn bias(ty: Ty) -> u32 {
    match ty.element() {
        HALF => 15,
        DOUBLE => 1023,
        _ => 127,
    }
}

/// What a tree is to be like.
#[derive(Clone, Copy)]
pub struct Shape {
    pub ty: Ty,
    /// The most operations on a path from its root.
    pub depth: u32,
    /// If it need not have one right answer: the fast-math flags that its operations may have.
    pub loose: Option<Flags>,
}

/// Writes an operation on terms of a shape.
type Operation = fn(&mut Generator, Shape) -> Term;

const OPERATIONS: &[(Operation, u32)] = &[
    (sum, 12),
    (product, 8),
    (fused, 8),
    (extreme, 8),
    (resize, 8),
    (round, 4),
    (copy_sign, 3),
    (median, 4),
    (choice, 2),
    (quotient_or_root, 3),
    (scale, 2),
    (remainder, 1),
];

impl Shape {
    /// The shape of an operand.
    pub fn inner(self) -> Self {
        Self { depth: self.depth.saturating_sub(1), ..self }
    }

    pub fn operation(self, g: &mut Generator) -> Term {
        weighted(OPERATIONS.iter().copied(), g.dice.bits() as u8).unwrap_or(sum)(g, self.inner())
    }

    /// A leaf or an operation, sometimes with a sign change that can fold into its user.
    pub fn term(self, g: &mut Generator) -> Term {
        let mut term = if self.depth > 0 && g.dice.flip() { self.operation(g) } else { self.leaf(g) };
        if g.dice.percent(12) {
            term.value = g.ir.overloaded("fabs", &[term.value]);
        }
        if g.dice.percent(15) {
            term.value = g.ir.negate(term.value);
        }
        term
    }

    fn terms<const N: usize>(self, g: &mut Generator) -> [Term; N] {
        std::array::from_fn(|_| self.term(g))
    }

    fn leaf(self, g: &mut Generator) -> Term {
        let ty = self.ty;
        match g.dice.below(10) {
            _ if self.needs_moderate(g) => self.moderate(g),
            0..=1 => Term::new(g.constant(ty), Some(8)),
            2..=3 => {
                let integer = g.dice.pick(&[I8, I8, I16, I32, I32, I64]).times(ty.len);
                let (source, cast) =
                    (self.operand(g, integer), g.dice.pick(&[CastOp::SIToFP, CastOp::UIToFP]));
                Term::new(g.ir.cast(cast, source, ty), Some(integer.element_bits()))
            }
            4 => {
                // Clearing the exponent's top bit leaves a magnitude below 2, subnormals included.
                let bits = self.operand(g, ty.as_int());
                let small = g.ir.with_constant(And, bits, !(1 << (ty.element_bits() - 2)));
                Term::new(g.ir.reinterpret(small, ty), Some(1))
            }
            _ => Term::new(self.operand(g, ty), None),
        }
    }

    /// Whether any number at all might leave nothing to compare. A uniform one may be a NaN on each of a few inputs.
    pub fn needs_moderate(self, g: &Generator) -> bool {
        self.loose.is_some_and(|flags| flags.intersects(INEXACT) || g.spread < Spread::Lane)
    }

    /// A number of magnitude at most 8 that is not zero, and differs from one input to the next.
    pub fn moderate(self, g: &mut Generator) -> Term {
        let base = g.input_base();
        let (address, align) = g.input_address(base, I8.times(self.ty.len));
        let bits = g.ir.load(I8.times(self.ty.len), address, align);
        let odd = g.ir.with_constant(Or, bits, 1);
        let number = g.ir.cast(CastOp::SIToFP, odd, self.ty);
        Term::new(g.ir.binary(FMul, number, Value::float(self.ty, 1.0 / 16.0)), Some(3))
    }

    /// The sink shows too little of an operand to stand for it.
    fn operand(self, g: &mut Generator, ty: Ty) -> Value {
        if self.loose.is_some() { g.load_input(ty) } else { g.operand(ty) }
    }

    /// Gives an operation most of the tree's flags. In an exact tree it may get those that are sure to hold.
    pub fn flagged(self, g: &mut Generator, value: Value, exponent: Option<u32>) -> Term {
        let term = Term::new(value, exponent);
        let finite = if term.exponent.is_some() { Flags::NNAN | Flags::NINF } else { Flags::empty() };
        let (flags, percent) = match self.loose {
            // The reference has no bound for `reassoc` on the result of a sum that lacks it.
            Some(flags) => (flags, if flags.contains(Flags::REASSOC) { 100 } else { 70 }),
            None => (finite, 20),
        };
        if g.dice.percent(percent) {
            g.ir.with_flags(value, flags);
        }
        term
    }

    pub fn without_nan(self, g: &mut Generator, term: Term) -> Value {
        if term.exponent.is_some() || self.loose.is_some() {
            return term.value;
        }
        let is_nan = g.ir.compare_floats(FloatPredicate::Uno, term.value, term.value);
        let stand_in = g.constant(term.value.ty);
        g.ir.select(is_nan, stand_in, term.value)
    }

    /// Adding zero settles the sign of a zero.
    fn with_settled_zero(self, g: &mut Generator, value: Value) -> Value {
        if self.loose.is_some() { value } else { g.ir.binary(FAdd, value, Value::zero(self.ty)) }
    }
}

/// The exponent of the largest, if all are finite. A stand-in for a NaN or a bound may be any constant.
fn largest(terms: &[Term]) -> Option<u32> {
    terms.iter().try_fold(8, |most, term| Some(term.exponent?.max(most)))
}

fn sum(g: &mut Generator, shape: Shape) -> Term {
    let [a, b] = shape.terms(g);
    let value = g.ir.binary(g.dice.pick(&[FAdd, FAdd, FSub]), a.value, b.value);
    shape.flagged(g, value, a.exponent.zip(b.exponent).map(|(a, b)| a.max(b) + 1))
}

fn product(g: &mut Generator, shape: Shape) -> Term {
    let [a, b] = shape.terms(g);
    let value = g.ir.binary(FMul, a.value, b.value);
    shape.flagged(g, value, a.exponent.zip(b.exponent).map(|(a, b)| a + b))
}

fn fused(g: &mut Generator, shape: Shape) -> Term {
    let [a, b, c] = shape.terms(g);
    let exponent = a.exponent.zip(b.exponent).zip(c.exponent).map(|((a, b), c)| c.max(a + b) + 1);
    let name = if shape.loose.is_some() && g.dice.flip() { "fmuladd" } else { "fma" };
    let value = g.ir.overloaded(name, &[a.value, b.value, c.value]);
    shape.flagged(g, value, exponent)
}

fn round(g: &mut Generator, shape: Shape) -> Term {
    // A bound that takes in a step would be as wide as the step.
    let a = shape.inner().term(g);
    let name =
        g.dice.pick(&["floor", "ceil", "trunc", "rint", "nearbyint", "round", "roundeven", "canonicalize"]);
    Term::new(g.ir.overloaded(name, &[a.value]), a.exponent)
}

fn copy_sign(g: &mut Generator, shape: Shape) -> Term {
    let (magnitude, sign) = (shape.term(g), shape.inner().term(g));
    let sign = shape.without_nan(g, sign);
    Term::new(g.ir.overloaded("copysign", &[magnitude.value, sign]), magnitude.exponent)
}

fn scale(g: &mut Generator, shape: Shape) -> Term {
    let (a, bits) = (shape.term(g), g.steering(I32.times(shape.ty.len)));
    let distance = if shape.loose.is_some() { 29 } else { g.dice.pick(&[8, 23, 27, 29]) };
    let power = g.ir.with_constant(AShr, bits, distance);
    Term::new(g.ir.overloaded("ldexp", &[a.value, power]), None)
}

/// Under fast-math flags, these have several forms each: a reciprocal, a root, and the two together.
fn quotient_or_root(g: &mut Generator, shape: Shape) -> Term {
    // A `contract` division by a root has a bound too.
    let is_narrow = shape.ty.element_bits() == 16;
    let shape =
        Shape { loose: shape.loose.map(|it| if is_narrow { it - Flags::CONTRACT } else { it }), ..shape };
    let (has_root, mut value) = (g.dice.percent(40), shape.inner().term(g).value);
    if has_root {
        let radicand = if shape.loose.is_some() { g.ir.overloaded("fabs", &[value]) } else { value };
        value = g.ir.overloaded("sqrt", &[radicand]);
        shape.flagged(g, value, None);
        if g.dice.flip() {
            return Term::new(value, None);
        }
    }
    let unit = Value::float(shape.ty, g.dice.pick(&[1.0, 1.0, -1.0]));
    let dividend = if has_root || g.dice.percent(30) { unit } else { shape.term(g).value };
    let quotient = g.ir.binary(FDiv, dividend, value);
    let allows_error =
        shape.loose.is_some_and(|flags| flags.intersects(INEXACT)) && shape.ty.element() == FLOAT;
    if let Some(inst) = quotient.inst().filter(|_| allows_error && g.dice.flip()) {
        g.ir.attach(inst, "fpmath", &[Value::float(FLOAT, g.dice.pick(&[1.0, 2.5, 3.0]))]);
    }
    shape.flagged(g, quotient, None)
}

/// A compiler makes a loop of each, so vectors are short and operands are leaves.
fn remainder(g: &mut Generator, shape: Shape) -> Term {
    if shape.loose.is_some() || shape.ty.len > 2 {
        return product(g, shape);
    }
    g.note(Feature::FloatRemainder);
    let [a, b] = shape.inner().terms(g);
    Term::new(g.ir.binary(FRem, a.value, b.value), None)
}

fn resize(g: &mut Generator, shape: Shape) -> Term {
    // Sixteen bits leave too little of a bound that is some ulps wide.
    let is_inexact = shape.loose.is_some_and(|flags| flags.intersects(INEXACT));
    let narrow = if is_inexact { DOUBLE } else { HALF };
    let other = if shape.ty.element() == FLOAT { g.dice.pick(&[narrow, narrow, DOUBLE]) } else { FLOAT };
    let source = Shape { ty: other.times(shape.ty.len), ..shape }.term(g);
    Term::new(g.ir.resize_float(source.value, shape.ty), source.exponent)
}

/// The names of a minimum and a maximum that give the number, if one operand is a NaN.
fn number_extremes(g: &mut Generator) -> [&'static str; 2] {
    let is_new = g.plan.llvm_major >= MINIMUMNUM_SINCE && g.dice.percent(25);
    if is_new { ["minimumnum", "maximumnum"] } else { ["minnum", "maxnum"] }
}

/// The extreme of two or three numbers, or a clamp.
fn extreme(g: &mut Generator, shape: Shape) -> Term {
    let terms @ [a, b] = shape.terms(g);
    let keeps_nan = g.dice.percent(25);
    let (names, operands) = match keeps_nan {
        true => (["minimum", "maximum"], [a.value, b.value]),
        false => (number_extremes(g), terms.map(|term| shape.without_nan(g, term))),
    };
    let value = g.ir.overloaded(g.dice.pick(&names), &operands);
    let mut value = shape.flagged(g, value, largest(&terms)).value;
    if g.dice.flip() {
        let bound = g.constant(shape.ty);
        value = g.ir.overloaded(g.dice.pick(&names), &[value, bound]);
    }
    Term::new(if keeps_nan { value } else { shape.with_settled_zero(g, value) }, largest(&terms))
}

fn median(g: &mut Generator, shape: Shape) -> Term {
    let (terms, names) = (shape.terms(g), number_extremes(g));
    let operands = terms.map(|term| shape.without_nan(g, term));
    // Flags on the operands are the more telling, since one that has none may then be a NaN.
    let has_flags = g.dice.percent(30);
    let finish = |g: &mut Generator, step| if has_flags { shape.flagged(g, step, None).value } else { step };
    let value = median_of(g, operands, names, finish);
    Term::new(shape.with_settled_zero(g, value), largest(&terms))
}

/// A select on a comparison of its own operands, or of one of them with a constant.
fn choice(g: &mut Generator, shape: Shape) -> Term {
    let (terms @ [a, b], predicate) = (shape.inner().terms(g), any_predicate(g));
    let other = if g.dice.percent(30) { g.constant(shape.ty) } else { b.value };
    let holds = g.ir.compare_floats(predicate, a.value, other);
    let mut arms = [if g.dice.flip() { a.value } else { other }, b.value];
    if arms[0] == arms[1] {
        arms[0] = a.value;
    }
    g.dice.shuffle(&mut arms);
    let value = g.ir.select(holds, arms[0], arms[1]);
    shape.flagged(g, value, largest(&terms))
}
