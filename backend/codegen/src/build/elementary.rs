//! Exponentials, logarithms, sines and remainders. All but the last work on floats of up to 32 bits.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2, TAU};

use wavecheck_ir::{FloatPredicate, IntPredicate};
use wavecheck_isa::{VCvt, VFloat};

use super::{Builder, Float, FloatOp, Format, Logic, WordOp, ZERO, sources};
use crate::mir::Dword;

/// Classes of `v_cmp_class`.
const NEGATIVE_AND_FINITE: Dword = Dword::Const(0x018);
const ZERO_OR_NAN: Dword = Dword::Const(0x063);
const INFINITE_OR_NAN: Dword = Dword::Const(0x207);
/// Two to a power beyond this is zero or infinite in every format.
const MAX_POWER: f64 = 300.0;

#[derive(Clone, Copy)]
pub enum Base {
    E,
    Ten,
}

impl Builder {
    /// Within one unit, for all but doubles. The instruction cannot give a denormal, so that is scaled.
    pub fn exp2(&mut self, x: &Float) -> Float {
        self.in_format(Format::Single, &[x], |b, x| {
            let is_tiny = b.compare_floats(FloatPredicate::Olt, x[0], &x[0].like(-126.0));
            let bias = b.select_float(is_tiny, &x[0].like(64.0), &x[0].like(0.0));
            let raised = b.float(FloatOp::Add, &[x[0], &bias]);
            let power = Float::new(Format::Single, &b.alu(VFloat::ExpF32, sources![&raised]));
            b.ldexp_if(is_tiny, &power, -64)
        })
    }

    /// Within one unit, for all but doubles. The instruction cannot take a denormal, so that is scaled.
    pub fn log2(&mut self, x: &Float) -> Float {
        self.in_format(Format::Single, &[x], |b, x| {
            let is_tiny = b.compare_floats(FloatPredicate::Olt, x[0], &x[0].like(f32::MIN_POSITIVE.into()));
            let scaled = b.ldexp_if(is_tiny, x[0], 32);
            let logarithm = Float::new(Format::Single, &b.alu(VFloat::LogF32, sources![&scaled]));
            let bias = b.select_float(is_tiny, &x[0].like(32.0), &x[0].like(0.0));
            b.float_sub(&logarithm, &bias)
        })
    }

    /// The power of two is split into a whole number and a fraction in doubles, which loses none of its bits.
    pub fn exp(&mut self, base: Base, x: &Float) -> Float {
        self.in_format(Format::Single, &[x], |b, x| {
            let wide = b.convert_float(x[0], Format::Double);
            let power = b.float(FloatOp::Mul, &[&wide, &wide.like([LOG2_E, LOG2_10][base as usize])]);
            let power = b.extreme_or_nan(FloatOp::Min, &power, &wide.like(MAX_POWER));
            let power = b.extreme_or_nan(FloatOp::Max, &power, &wide.like(-MAX_POWER));
            let whole = b.float(FloatOp::RoundEven, &[&power]);
            let fraction = b.float_sub(&power, &whole);
            let fraction = b.convert_float(&fraction, Format::Single);
            let (significand, exponent) =
                (b.unary_float(VFloat::ExpF32, &fraction), b.alu(VCvt::CvtI32F64, sources![&whole])[0]);
            b.ldexp(&significand, exponent)
        })
    }

    pub fn log(&mut self, base: Base, x: &Float) -> Float {
        self.in_format(Format::Single, &[x], |b, x| {
            let logarithm = b.log2(x[0]);
            b.float(FloatOp::Mul, &[&logarithm, &x[0].like([LN_2, LOG10_2][base as usize])])
        })
    }

    /// `opcode` is the sine or the cosine, which take turns. Some targets take no more than 256 of them.
    pub fn periodic(&mut self, opcode: VFloat, x: &Float) -> Float {
        self.in_format(Format::Single, &[x], |b, x| {
            let turns = b.float(FloatOp::Mul, &[x[0], &x[0].like(1.0 / TAU)]);
            let whole = b.float(FloatOp::Trunc, &[&turns]);
            let fraction = b.float_sub(&turns, &whole);
            let fraction = b.copy_sign(&fraction, &turns);
            b.unary_float(opcode, &fraction)
        })
    }

    /// With the special cases of C's `pow`.
    pub fn pow(&mut self, x: &Float, y: &Float) -> Float {
        self.in_format(Format::Single, &[x, y], |b, operands| {
            let (x, y, one) = (operands[0], operands[1], operands[0].like(1.0));
            let magnitude = b.copy_sign(x, &one);
            let logarithm = b.log2(&magnitude);
            let power = b.float(FloatOp::Mul, &[y, &logarithm]);
            let result = b.exp2(&power);
            let is_unit = b.compare_floats(FloatPredicate::Oeq, &magnitude, &one);
            let result = b.select_float(is_unit, &one, &result);

            let half = b.float(FloatOp::Mul, &[y, &x.like(0.5)]);
            let [is_fractional, is_not_even] = [y, &half].map(|number| {
                let whole = b.float(FloatOp::Trunc, &[number]);
                b.compare_floats(FloatPredicate::Une, &whole, number)
            });
            let signed = b.copy_sign(&result, x);
            let of_integer = b.select_float(is_not_even, &signed, &result);
            let is_negative = b.is_class(x, NEGATIVE_AND_FINITE);
            let of_fraction = b.select_float(is_negative, &x.like(f64::NAN), &result);
            let result = b.select_float(is_fractional, &of_fraction, &of_integer);
            let is_zeroth = b.compare_floats(FloatPredicate::Oeq, y, &x.like(0.0));
            b.select_float(is_zeroth, &one, &result)
        })
    }

    /// The exact remainder, by long division with one bit of the quotient in each round.
    pub fn remainder(&mut self, x: &Float, y: &Float) -> Float {
        self.in_format(Format::Double, &[x, y], |b, operands| {
            let (x, y) = (operands[0], operands[1]);
            let [dividend, divisor] = [x, y].map(|it| b.copy_sign(it, &x.like(0.0)));
            let [top, bottom] = [x, y].map(|it| b.alu(VFloat::FrexpExpI32F64, sources![it])[0]);
            let highest = b.word(WordOp::Sub, top, bottom);
            let (is_smaller, rounds) =
                (b.compare_words(IntPredicate::Slt, highest, ZERO), b.word_by(WordOp::Add, highest, 1));
            let rounds = b.select_word(is_smaller, ZERO, rounds);
            let rest = b.fold(rounds, &dividend.dwords, |b, round, rest| {
                let (rest, position) =
                    (Float::new(Format::Double, rest), b.word(WordOp::Sub, highest, round));
                let multiple = b.ldexp(&divisor, position);
                let (fits, less) =
                    (b.compare_floats(FloatPredicate::Oge, &rest, &multiple), b.float_sub(&rest, &multiple));
                b.select_float(fits, &less, &rest).dwords
            });
            let rest = b.copy_sign(&Float::new(Format::Double, &rest), x);
            let (of_infinity, by_zero) = (b.is_class(x, INFINITE_OR_NAN), b.is_class(y, ZERO_OR_NAN));
            let is_invalid = b.logic(Logic::Or, of_infinity, by_zero);
            b.select_float(is_invalid, &x.like(f64::NAN), &rest)
        })
    }

    fn unary_float(&mut self, opcode: VFloat, x: &Float) -> Float {
        Float::new(x.format, &self.alu(opcode, sources![x]))
    }
}
