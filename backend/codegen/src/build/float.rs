//! Floating-point arithmetic, correctly rounded. It always runs on the vector unit.

use smallvec::SmallVec;
use wavecheck_ir::{FloatPredicate, IntPredicate};
use wavecheck_isa::VFloat;

use super::{Bool, Builder, Int, Logic, Mask, Sign, Source, WordOp, ZERO, opcodes, sources};
use crate::mir::{Dword, Tuple};

/// The classes of `v_cmp_class` whose square root is the number itself: both zeros, and +infinity.
const OWN_SQUARE_ROOT: Dword = Dword::Const(0x260);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Half,
    BFloat,
    Single,
    Double,
}

/// A float. Above a 16-bit one, its dword is arbitrary.
#[derive(Clone, Debug)]
pub struct Float {
    pub format: Format,
    pub dwords: Tuple,
}

/// The operations that one instruction does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatOp {
    Add,
    Mul,
    Fma,
    Min,
    Max,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
}

impl FloatOp {
    fn opcode(self, format: Format) -> VFloat {
        use VFloat::*;
        format.pick(match self {
            Self::Add => [AddF16, AddF32, AddF64],
            Self::Mul => [MulF16, MulF32, MulF64],
            Self::Fma => [FmaF16, FmaF32, FmaF64],
            Self::Min => [MinF16, MinF32, MinF64],
            Self::Max => [MaxF16, MaxF32, MaxF64],
            Self::Floor => [FloorF16, FloorF32, FloorF64],
            Self::Ceil => [CeilF16, CeilF32, CeilF64],
            Self::Trunc => [TruncF16, TruncF32, TruncF64],
            Self::RoundEven => [RndneF16, RndneF32, RndneF64],
        })
    }
}

impl Format {
    pub fn bits(self) -> u32 {
        self.pick([16, 32, 64])
    }

    /// Chooses by width among three things, for 16, 32 and 64 bits.
    pub fn pick<T: Copy>(self, [narrow, single, double]: [T; 3]) -> T {
        match self {
            Self::Half | Self::BFloat => narrow,
            Self::Single => single,
            Self::Double => double,
        }
    }
}

impl Float {
    pub fn new(format: Format, dwords: &[Dword]) -> Self {
        Self { format, dwords: Tuple::from_slice(&dwords[..format.pick([1, 1, 2])]) }
    }

    pub fn bits(&self) -> Int {
        Int::new(&self.dwords, self.format.bits())
    }

    /// A constant in the same format, which is single or double.
    pub fn like(&self, value: f64) -> Self {
        let bits =
            if self.format == Format::Double { value.to_bits() } else { (value as f32).to_bits().into() };
        Self::new(self.format, &Int::constant(bits.into(), 64).dwords)
    }

    fn negated(&self) -> Source {
        Source::Negated(self.dwords.clone())
    }
}

impl From<&Float> for Source {
    fn from(float: &Float) -> Self {
        Self::from(&float.dwords)
    }
}

impl Builder {
    pub fn float(&mut self, op: FloatOp, operands: &[&Float]) -> Float {
        let format = operands[0].format;
        match (format, op, operands) {
            (Format::BFloat, FloatOp::Fma, [a, b, c]) => self.bfloat_fma([a, b, c]),
            (Format::BFloat, ..) => self.in_format(Format::Single, operands, |b, wide| b.float(op, wide)),
            _ => self.native(op, format, &operands.iter().map(|&x| x.into()).collect::<SmallVec<[_; 3]>>()),
        }
    }

    fn native(&mut self, op: FloatOp, format: Format, sources: &[Source]) -> Float {
        Float::new(format, &self.alu(op.opcode(format), sources))
    }

    /// Computes in a wider format and rounds back. For a basic operation, rounding twice does no
    /// harm if the wider one has over twice the precision.
    pub(super) fn in_format(
        &mut self,
        wider: Format,
        operands: &[&Float],
        compute: impl FnOnce(&mut Self, &[&Float]) -> Float,
    ) -> Float {
        let wide: SmallVec<[Float; 2]> = operands.iter().map(|x| self.convert_float(x, wider)).collect();
        let result = compute(self, &wide.iter().collect::<SmallVec<[_; 2]>>());
        self.convert_float(&result, operands[0].format)
    }

    pub fn float_sub(&mut self, a: &Float, b: &Float) -> Float {
        match a.format {
            Format::BFloat => self.in_format(Format::Single, &[a, b], |b, x| b.float_sub(x[0], x[1])),
            format => self.native(FloatOp::Add, format, sources![a, b.negated()]),
        }
    }

    /// In doubles the product is exact, and the error of the sum can be recovered.
    fn bfloat_fma(&mut self, operands: [&Float; 3]) -> Float {
        let [a, b, addend] = operands.map(|x| self.convert_float(x, Format::Double));
        let product = self.float(FloatOp::Mul, &[&a, &b]);
        let sum = self.float(FloatOp::Add, &[&product, &addend]);
        let addend_part = self.float_sub(&sum, &product);
        let product_part = self.float_sub(&sum, &addend_part);
        let errors = [self.float_sub(&product, &product_part), self.float_sub(&addend, &addend_part)];
        let error = self.float(FloatOp::Add, &[&errors[0], &errors[1]]);
        let odd = self.round_to_odd(&sum, &error);
        self.convert_float(&odd, Format::BFloat)
    }

    pub fn float_div(&mut self, a: &Float, b: &Float) -> Float {
        let format = a.format;
        if format.bits() == 16 || (format == Format::Single && self.flushes_single_denormals) {
            let wider = if format == Format::Single { Format::Double } else { Format::Single };
            return self.in_format(wider, &[a, b], |b, x| b.float_div(x[0], x[1]));
        }
        use VFloat::*;
        let ([scale, rcp, fmas, fixup], refinements) = match format {
            Format::Double => ([DivScaleF64, RcpF64, DivFmasF64, DivFixupF64], [2, 0]),
            _ => ([DivScaleF32, RcpF32, DivFmasF32, DivFixupF32], [1, 1]),
        };
        let divisor = Float::new(format, &self.alu(scale, sources![b, b, a]));
        let mut inverse = Float::new(format, &self.alu(rcp, sources![&divisor]));
        for _ in 0..refinements[0] {
            let error =
                self.native(FloatOp::Fma, format, sources![divisor.negated(), &inverse, &a.like(1.0)]);
            inverse = self.float(FloatOp::Fma, &[&error, &inverse, &inverse]);
        }
        let scaled = self.alu(scale, sources![a, b, a]);
        let dividend = Float::new(format, &scaled);
        let mut quotient = self.float(FloatOp::Mul, &[&dividend, &inverse]);
        let mut rest = self.native(FloatOp::Fma, format, sources![divisor.negated(), &quotient, &dividend]);
        for _ in 0..refinements[1] {
            quotient = self.float(FloatOp::Fma, &[&rest, &inverse, &quotient]);
            rest = self.native(FloatOp::Fma, format, sources![divisor.negated(), &quotient, &dividend]);
        }
        self.set_mask_register(self.machine.vcc(), Mask::new(&scaled[a.dwords.len()..]));
        self.glue();
        let rounded = self.alu(fmas, sources![&rest, &inverse, &quotient]);
        Float::new(format, &self.alu(fixup, sources![&rounded, b, a]))
    }

    pub fn sqrt(&mut self, x: &Float) -> Float {
        if x.format.bits() == 16 {
            return self.in_format(Format::Single, &[x], |b, x| b.sqrt(x[0]));
        }
        // A tiny number is scaled up, so that no residual underflows.
        let (tiny, exponent) = if x.format == Format::Double { (-767, 256) } else { (-96, 32) };
        let is_tiny = self.compare_floats(FloatPredicate::Olt, x, &x.like(2f64.powi(tiny)));
        let scaled = self.ldexp_if(is_tiny, x, exponent);
        let root =
            if x.format == Format::Double { self.double_root(&scaled) } else { self.single_root(&scaled) };
        let root = self.ldexp_if(is_tiny, &root, -exponent / 2);
        let is_own_root = self.is_class(&scaled, OWN_SQUARE_ROOT);
        self.select_float(is_own_root, &scaled, &root)
    }

    /// Corrects the hardware's root, which is within one unit, by trying its neighbours.
    fn single_root(&mut self, x: &Float) -> Float {
        let estimate = Float::new(x.format, &self.alu(VFloat::SqrtF32, sources![x]));
        let neighbours = [(u32::MAX, FloatPredicate::Ole), (1, FloatPredicate::Ogt)];
        neighbours.into_iter().fold(estimate.clone(), |best, (step, is_better)| {
            let neighbour = Float::new(x.format, &[self.word_by(WordOp::Add, estimate.dwords[0], step)]);
            let residual = self.native(FloatOp::Fma, x.format, sources![neighbour.negated(), &estimate, x]);
            let is_better = self.compare_floats(is_better, &residual, &x.like(0.0));
            self.select_float(is_better, &neighbour, &best)
        })
    }

    /// One step of Goldschmidt's method, and two of Newton's.
    fn double_root(&mut self, x: &Float) -> Float {
        let inverse = Float::new(x.format, &self.alu(VFloat::RsqF64, sources![x]));
        let root = self.float(FloatOp::Mul, &[x, &inverse]);
        let half_inverse = self.float(FloatOp::Mul, &[&inverse, &x.like(0.5)]);
        let error =
            self.native(FloatOp::Fma, x.format, sources![half_inverse.negated(), &root, &x.like(0.5)]);
        let [root, half_inverse] = [root, half_inverse].map(|y| self.float(FloatOp::Fma, &[&y, &error, &y]));
        (0..2).fold(root, |root, _| {
            let residual = self.native(FloatOp::Fma, x.format, sources![root.negated(), &root, x]);
            self.float(FloatOp::Fma, &[&residual, &half_inverse, &root])
        })
    }

    /// Multiplies by a power of two.
    pub fn ldexp(&mut self, x: &Float, exponent: Dword) -> Float {
        let opcode = match x.format {
            Format::Half => return self.in_format(Format::Single, &[x], |b, x| b.ldexp(x[0], exponent)),
            Format::BFloat => return self.in_format(Format::Double, &[x], |b, x| b.ldexp(x[0], exponent)),
            Format::Single => VFloat::LdexpF32,
            Format::Double => VFloat::LdexpF64,
        };
        Float::new(x.format, &self.alu(opcode, sources![x, exponent]))
    }

    pub(super) fn ldexp_if(&mut self, condition: Bool, x: &Float, exponent: i32) -> Float {
        let exponent = self.select_word(condition, Dword::Const(exponent as u32), ZERO);
        self.ldexp(x, exponent)
    }

    /// Rounds to an integer, with ties away from zero.
    pub fn round(&mut self, x: &Float) -> Float {
        if x.format.bits() == 16 {
            return self.in_format(Format::Single, &[x], |b, x| b.round(x[0]));
        }
        let whole = self.float(FloatOp::Trunc, &[x]);
        let fraction = self.float_sub(x, &whole);
        let distance = self.copy_sign(&fraction, &x.like(0.0));
        let is_far = self.compare_floats(FloatPredicate::Oge, &distance, &x.like(0.5));
        let step = self.select_float(is_far, &x.like(1.0), &x.like(0.0));
        let step = self.copy_sign(&step, x);
        self.float(FloatOp::Add, &[&whole, &step])
    }

    /// Quiets a signalling NaN, and flushes a denormal if the mode does.
    pub fn canonicalize(&mut self, x: &Float) -> Float {
        self.float(FloatOp::Max, &[x, x])
    }

    /// The minimum or maximum of the operands that are numbers.
    pub fn extreme_number(&mut self, op: FloatOp, a: &Float, b: &Float) -> Float {
        let (a, b) = (self.canonicalize(a), self.canonicalize(b));
        self.float(op, &[&a, &b])
    }

    /// The minimum or maximum, or NaN if either operand is.
    pub fn extreme_or_nan(&mut self, op: FloatOp, a: &Float, b: &Float) -> Float {
        let extreme = self.float(op, &[a, b]);
        let has_nan = self.compare_floats(FloatPredicate::Uno, a, b);
        let nan = Float::new(a.format, &a.bits().like(-1).dwords);
        self.select_float(has_nan, &nan, &extreme)
    }

    pub fn copy_sign(&mut self, magnitude: &Float, sign: &Float) -> Float {
        let sign_bit = sign.bits().sign_bit();
        let others = self.bitwise(Logic::Xor, &sign_bit, &sign_bit.like(-1));
        let low = self.bitwise(Logic::And, &magnitude.bits(), &others);
        let high = self.bitwise(Logic::And, &sign.bits(), &sign_bit);
        Float::new(magnitude.format, &self.bitwise(Logic::Or, &low, &high).dwords)
    }

    pub fn compare_floats(&mut self, predicate: FloatPredicate, a: &Float, b: &Float) -> Bool {
        let [a, b] = [a, b].map(|x| self.comparable(x));
        match opcodes::float_compare(predicate, a.format) {
            Some(opcode) => Bool::Mask(Mask::new(&self.alu(opcode, sources![&a, &b]))),
            None => Bool::Const(predicate == FloatPredicate::True),
        }
    }

    /// Tests for the classes that `llvm.is.fpclass` and `v_cmp_class` number alike.
    pub fn is_class(&mut self, x: &Float, classes: Dword) -> Bool {
        let x = self.comparable(x);
        Bool::Mask(Mask::new(&self.alu(opcodes::class_test(x.format), sources![&x, classes])))
    }

    fn comparable(&mut self, x: &Float) -> Float {
        self.convert_float(x, if x.format == Format::BFloat { Format::Single } else { x.format })
    }

    pub(super) fn select_float(&mut self, condition: Bool, if_true: &Float, if_false: &Float) -> Float {
        Float::new(if_true.format, &self.select(condition, &if_true.dwords, &if_false.dwords))
    }

    /// Turns a result rounded to nearest into its odd neighbour on the side of the exact one, which
    /// is `error` away. A later rounding to fewer bits is then that of the exact result.
    pub(super) fn round_to_odd(&mut self, rounded: &Float, error: &Float) -> Float {
        let is_inexact = self.compare_floats(FloatPredicate::One, error, &error.like(0.0));
        let [a, b] = [rounded, error].map(|x| x.dwords[x.dwords.len() - 1]);
        let signs = self.word(WordOp::Xor, a, b);
        let overshot = self.compare_words(IntPredicate::Slt, signs, ZERO);
        let overshot = Int::new(&[self.bit_of(overshot)], 32);
        let overshot = self.resize(&overshot, Sign::Unsigned, rounded.format.bits());
        let truncated = self.sub(&rounded.bits(), &overshot);
        let odd = self.bitwise(Logic::Or, &truncated, &truncated.like(1));
        self.select_float(is_inexact, &Float::new(rounded.format, &odd.dwords), rounded)
    }
}
