//! Float statements that are held to a bound, or whose NaNs show. Each keeps to types and operands for which the bound
//! is narrow enough to count as compared.

use wavecheck_ir::BinaryOp::{FAdd, FMul};
use wavecheck_ir::Flags;

use super::float_type;
use super::term::{INEXACT, Shape};
use crate::builder::{DOUBLE, FLOAT, HALF, Spread, Ty, Value};
use crate::generator::Generator;

/// A set of fast-math flags that suits a type.
fn any_flags(g: &mut Generator, ty: Ty) -> Flags {
    let random = Flags::from_bits_truncate(g.dice.bits() as u32) & Flags::FAST;
    let flags = g.dice.pick(&[
        Flags::empty(),
        Flags::NNAN,
        Flags::NNAN,
        Flags::CONTRACT,
        Flags::FAST,
        random,
        random,
    ]);
    match g.spread {
        _ if ty.element_bits() == 16 => flags - INEXACT,
        Spread::Lane => flags,
        // Two uniform terms may cancel on each of a few inputs, and leave only the bound.
        _ => flags - Flags::REASSOC,
    }
}

pub fn fast_math(g: &mut Generator) {
    let ty = float_type(g);
    let shape = Shape { ty, depth: 2, loose: Some(any_flags(g, ty)) };
    let mut result = shape.operation(g).value;
    if g.dice.percent(15) {
        result = g.ir.negate(result);
    }
    g.sink(result);
}

/// A function's name, whether its operand should be positive, and whether it is accurate enough in 16 bits.
const FUNCTIONS: [(&str, bool, bool); 9] = [
    ("exp", false, true),
    ("exp2", false, true),
    ("exp10", false, true),
    ("log", true, true),
    ("log2", true, true),
    ("log10", true, true),
    ("sin", false, false),
    ("cos", false, false),
    ("pow", true, false),
];

pub fn transcendental(g: &mut Generator) {
    let ((name, needs_positive, suits_narrow), ty) = (g.dice.pick(&FUNCTIONS), float_type(g));
    let ty = if suits_narrow && ty != DOUBLE { ty } else { FLOAT.times(ty.len) };
    let flags = any_flags(g, ty) - Flags::REASSOC;
    let shape = Shape { ty, depth: 0, loose: Some(flags) };
    let is_any = suits_narrow && !shape.needs_moderate(g) && g.dice.flip();
    let mut operands = vec![if is_any { g.load_input(ty) } else { shape.moderate(g).value }];
    if needs_positive && (shape.needs_moderate(g) || g.dice.percent(70)) {
        operands[0] = g.ir.overloaded("fabs", &operands);
    }
    if name == "pow" {
        operands.push(if g.dice.percent(30) { g.constant(ty) } else { shape.moderate(g).value });
    }
    let value = g.ir.overloaded(name, &operands);
    let mut result = shape.flagged(g, value, None).value;
    if ty.element() == FLOAT && g.dice.percent(30) {
        let other = shape.moderate(g).value;
        result = g.ir.binary(g.dice.pick(&[FAdd, FMul]), result, other);
    }
    g.sink(result);
}

/// The intrinsics that name one instruction, with the number and the types of their operands.
const INSTRUCTIONS: [(&str, usize, &[Ty]); 10] = [
    ("fmed3", 3, &[FLOAT, FLOAT, HALF]),
    ("fmed3", 3, &[FLOAT]),
    ("fmul.legacy", 2, &[FLOAT]),
    ("fract", 1, &[FLOAT, DOUBLE]),
    ("frexp.mant", 1, &[FLOAT, DOUBLE]),
    ("rcp", 1, &[FLOAT]),
    ("rsq", 1, &[FLOAT]),
    ("sqrt", 1, &[FLOAT]),
    ("exp2", 1, &[FLOAT]),
    ("log", 1, &[FLOAT]),
];

/// One of those, with modifiers on its operands and its result that a compiler may fold into it.
pub fn instruction(g: &mut Generator) {
    let (name, count, types) = g.dice.pick(&INSTRUCTIONS);
    let ty = g.dice.pick(types);
    let shape = Shape { ty, depth: 0, loose: Some(Flags::empty()) };
    let operand = |position| {
        if shape.needs_moderate(g) {
            let number = shape.moderate(g).value;
            return g.ir.overloaded("fabs", &[number]);
        }
        let value = if position > 0 && g.dice.percent(30) { g.constant(ty) } else { g.load_input(ty) };
        if g.dice.percent(30) { g.ir.negate(value) } else { value }
    };
    let operands = Vec::from_iter((0..count).map(operand));
    let value = g.ir.overloaded(&format!("amdgcn.{name}"), &operands);
    let result = match g.dice.below(5) {
        0 => g.ir.negate(value),
        1 => g.ir.binary(FMul, value, Value::float(ty, g.dice.pick(&[2.0, 4.0, 0.5]))),
        2 => {
            let positive = g.ir.overloaded("maxnum", &[value, Value::zero(ty)]);
            g.ir.overloaded("minnum", &[positive, Value::float(ty, 1.0)])
        }
        _ => value,
    };
    g.sink(result);
}
