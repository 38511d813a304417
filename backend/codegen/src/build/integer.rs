//! Integers of any width, as arithmetic on their dwords.

use smallvec::smallvec;
use wavecheck_ir::IntPredicate;
use wavecheck_isa::{Salu, VInt};

use super::{Bool, Builder, Logic, Mask, WordOp, ZERO, is_vector, opcodes, sources};
use crate::mir::{Dword, Tuple};

/// An integer. What its last dword holds above its width is arbitrary.
#[derive(Clone, Debug)]
pub struct Int {
    pub dwords: Tuple,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Unsigned,
    Signed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Left,
    Right(Sign),
}

impl Int {
    /// Takes as many of the dwords as the width needs, and zeros for those that are missing.
    pub fn new(dwords: &[Dword], bits: u32) -> Self {
        let mut dwords = Tuple::from_slice(dwords);
        dwords.resize(bits.div_ceil(32) as usize, ZERO);
        Self { dwords, bits }
    }

    pub fn word(dword: Dword) -> Self {
        Self { dwords: smallvec![dword], bits: 32 }
    }

    pub fn constant(value: i128, bits: u32) -> Self {
        let dword = |index: u32| Dword::Const((value >> (32 * index).min(127)) as u32);
        Self { dwords: (0..bits.div_ceil(32)).map(dword).collect(), bits }
    }

    pub fn low(&self) -> Dword {
        self.dwords[0]
    }

    /// The value, zero-extended, if it is a constant of at most 128 bits.
    pub fn as_constant(&self) -> Option<u128> {
        let unused = 128u32.checked_sub(self.bits)?;
        let value = self.dwords.iter().rev().try_fold(0, |high: u128, dword| match dword {
            Dword::Const(low) => Some(high << 32 | u128::from(*low)),
            _ => None,
        })?;
        Some(value & u128::MAX >> unused)
    }

    /// A constant of the same width.
    pub fn like(&self, value: i128) -> Self {
        Self::constant(value, self.bits)
    }

    /// A constant of the same width with only the sign bit set.
    pub fn sign_bit(&self) -> Self {
        let mut result = self.like(0);
        result.dwords[(self.bits as usize - 1) / 32] = Dword::Const(1 << ((self.bits - 1) % 32));
        result
    }

    fn with(&self, dwords: Tuple) -> Self {
        Self { dwords, bits: self.bits }
    }
}

impl Builder {
    /// Truncates or extends to a width.
    pub fn resize(&mut self, value: &Int, sign: Sign, bits: u32) -> Int {
        if bits <= value.bits {
            return Int::new(&value.dwords, bits);
        }
        let mut dwords = self.whole_dwords(value, sign);
        let count = bits.div_ceil(32) as usize;
        if dwords.len() < count {
            dwords.resize(count, self.filler(&dwords, sign));
        }
        Int { dwords, bits }
    }

    /// The value extended through its last dword.
    pub fn whole_dwords(&mut self, value: &Int, sign: Sign) -> Tuple {
        let mut dwords = value.dwords.clone();
        let last = dwords.len() - 1;
        dwords[last] = self.extend_word(dwords[last], value.bits - 32 * last as u32, sign);
        dwords
    }

    /// The dword that extends whole dwords.
    fn filler(&mut self, dwords: &[Dword], sign: Sign) -> Dword {
        match sign {
            Sign::Unsigned => ZERO,
            Sign::Signed => self.word_by(WordOp::AShr, dwords[dwords.len() - 1], 31),
        }
    }

    pub fn bitwise(&mut self, op: Logic, a: &Int, b: &Int) -> Int {
        a.with(a.dwords.iter().zip(&b.dwords).map(|(&a, &b)| self.word(op.on_words(), a, b)).collect())
    }

    pub fn select_int(&mut self, condition: Bool, if_true: &Int, if_false: &Int) -> Int {
        if_true.with(self.select(condition, &if_true.dwords, &if_false.dwords))
    }

    pub fn add(&mut self, a: &Int, b: &Int) -> Int {
        a.with(self.sum(WordOp::Add, &a.dwords, &b.dwords))
    }

    pub fn sub(&mut self, a: &Int, b: &Int) -> Int {
        a.with(self.sum(WordOp::Sub, &a.dwords, &b.dwords))
    }

    /// Adds or subtracts, with carries from the first dword that can give one.
    fn sum(&mut self, op: WordOp, a: &[Dword], b: &[Dword]) -> Tuple {
        let mut result = Tuple::new();
        for (index, (&x, &y)) in a.iter().zip(b).enumerate() {
            let cannot_carry = match (op, x, y) {
                (_, _, ZERO) | (WordOp::Add, ZERO, _) => true,
                (WordOp::Add, ..) => self.width(x).max(self.width(y)) < 32,
                _ => false,
            };
            if !cannot_carry && index + 1 < a.len() {
                result.extend(self.carry_chain(op, &a[index..], &b[index..]).0);
                break;
            }
            result.push(self.word(op, x, y));
        }
        result
    }

    /// The sum or difference, and the last carry or borrow.
    fn carry_chain(&mut self, op: WordOp, a: &[Dword], b: &[Dword]) -> (Tuple, Bool) {
        let (scalar, vector) = match op {
            WordOp::Add => ([Salu::AddU32, Salu::AddcU32], [VInt::AddCoU32, VInt::AddcCoU32]),
            _ => ([Salu::SubU32, Salu::SubbU32], [VInt::SubCoU32, VInt::SubbCoU32]),
        };
        let pairs = a.iter().copied().zip(b.iter().copied()).enumerate();
        let mut dwords = Tuple::new();
        if is_vector(a) || is_vector(b) {
            let mut carry = Mask::NONE;
            for (index, (a, b)) in pairs {
                let results = match index {
                    0 => self.alu(vector[0], sources![a, b]),
                    _ => self.alu(vector[1], sources![a, b, carry]),
                };
                dwords.push(results[0]);
                carry = Mask::new(&results[1..]);
            }
            return (dwords, Bool::Mask(carry));
        }
        for (index, (a, b)) in pairs {
            dwords.push(self.op(scalar[index.min(1)], &[a, b]));
            self.glue();
        }
        let carry = self.op(Salu::CselectB32, &[Dword::Const(1), ZERO]);
        (dwords, Bool::is_nonzero(self.with_width(carry, 1)))
    }

    pub fn mul(&mut self, a: &Int, b: &Int) -> Int {
        if let Some(factor) = b.as_constant().filter(|factor| factor.is_power_of_two()) {
            return self.shift_by(Shift::Left, a, factor.ilog2());
        }
        let count = a.dwords.len();
        let mut product = a.like(0);
        for (row, &y) in b.dwords.iter().enumerate() {
            let (mut lows, mut highs) = (a.like(0), a.like(0));
            for (position, &x) in (row..count).zip(&a.dwords) {
                lows.dwords[position] = self.word(WordOp::Mul, x, y);
                if position + 1 < count {
                    highs.dwords[position + 1] = self.word(WordOp::MulHigh, x, y);
                }
            }
            let partial = self.add(&lows, &highs);
            product = self.add(&product, &partial);
        }
        product
    }

    /// Shifts by an amount of any width. The result is arbitrary unless that is below the value's.
    pub fn shift(&mut self, shift: Shift, value: &Int, amount: &Int) -> Int {
        let amount = self.resize(amount, Sign::Unsigned, 32).low();
        if let Dword::Const(amount) = amount {
            return self.shift_by(shift, value, amount % value.bits.next_multiple_of(32));
        }
        let (op, scalar, vector) = match shift {
            Shift::Left => (WordOp::Shl, Salu::LshlB64, VInt::LshlrevB64),
            Shift::Right(Sign::Unsigned) => (WordOp::LShr, Salu::LshrB64, VInt::LshrrevB64),
            Shift::Right(Sign::Signed) => (WordOp::AShr, Salu::AshrI64, VInt::AshrrevI64),
        };
        let dwords = match shift {
            Shift::Left => value.dwords.clone(),
            Shift::Right(sign) => self.whole_dwords(value, sign),
        };
        match dwords[..] {
            [word] => value.with(smallvec![self.word(op, word, amount)]),
            [low, high] if is_vector(&[low, high, amount]) => {
                value.with(self.alu(vector, sources![amount, &dwords]))
            }
            [_, _] => value.with(self.alu(scalar, sources![&dwords, amount])),
            _ => (0..=(value.bits - 1).ilog2()).fold(value.clone(), |value, bit| {
                let is_set = Bool::is_nonzero(self.word_by(WordOp::And, amount, 1 << bit));
                let shifted = self.shift_by(shift, &value, 1 << bit);
                self.select_int(is_set, &shifted, &value)
            }),
        }
    }

    pub fn shift_by(&mut self, shift: Shift, value: &Int, amount: u32) -> Int {
        let (whole, part) = (amount as usize / 32, amount % 32);
        let indices = 0..value.dwords.len();
        let Shift::Right(sign) = shift else {
            let at = |index: Option<usize>| index.map_or(ZERO, |index| value.dwords[index]);
            let dword = |index: usize| match (at(index.checked_sub(whole)), part) {
                (dword, 0) => dword,
                (high, _) => self.funnel(high, at(index.checked_sub(whole + 1)), 32 - part),
            };
            return value.with(indices.map(dword).collect());
        };
        let dwords = self.whole_dwords(value, sign);
        let op = if sign == Sign::Signed { WordOp::AShr } else { WordOp::LShr };
        let dword = |index: usize| match dwords.get(index + whole..) {
            Some(&[low, high, ..]) => self.funnel(high, low, part),
            Some(&[last]) => self.word_by(op, last, part),
            _ => self.filler(&dwords, sign),
        };
        value.with(indices.map(dword).collect())
    }

    pub fn compare(&mut self, predicate: IntPredicate, a: &Int, b: &Int) -> Bool {
        use IntPredicate::*;
        let sign = if matches!(predicate, Sgt | Sge | Slt | Sle) { Sign::Signed } else { Sign::Unsigned };
        let (a, b) = (self.whole_dwords(a, sign), self.whole_dwords(b, sign));
        self.compare_dwords(predicate, &a, &b)
    }

    fn compare_dwords(&mut self, predicate: IntPredicate, a: &[Dword], b: &[Dword]) -> Bool {
        use IntPredicate::*;
        if a.len() == 1 {
            return self.compare_words(predicate, a[0], b[0]);
        }
        if a.len() == 2 && (is_vector(a) || is_vector(b)) {
            return Bool::Mask(Mask::new(&self.alu(opcodes::vector_compare(predicate, 64), sources![a, b])));
        }
        if matches!(predicate, Eq | Ne) {
            let differences = a.iter().zip(b).fold(ZERO, |so_far, (&a, &b)| {
                let difference = self.word(WordOp::Xor, a, b);
                self.word(WordOp::Or, so_far, difference)
            });
            return self.compare_words(predicate, differences, ZERO);
        }
        // Every ordering is a borrow, once signed numbers are offset to unsigned ones.
        let offset = if matches!(predicate, Sgt | Sge | Slt | Sle) { 1 << 31 } else { 0 };
        let [a, b] = if matches!(predicate, Ult | Uge | Slt | Sge) { [a, b] } else { [b, a] }.map(|dwords| {
            let mut dwords = Tuple::from_slice(dwords);
            dwords[a.len() - 1] = self.word_by(WordOp::Xor, dwords[a.len() - 1], offset);
            dwords
        });
        let (_, is_less) = self.carry_chain(WordOp::Sub, &a, &b);
        if matches!(predicate, Ult | Ugt | Slt | Sgt) { is_less } else { self.not(is_less) }
    }

    /// `a` if the predicate holds of `a` and `b`, and otherwise `b`.
    pub fn extremum(&mut self, predicate: IntPredicate, a: &Int, b: &Int) -> Int {
        let (op, sign) = match predicate {
            IntPredicate::Ult => (WordOp::UMin, Sign::Unsigned),
            IntPredicate::Ugt => (WordOp::UMax, Sign::Unsigned),
            IntPredicate::Slt => (WordOp::SMin, Sign::Signed),
            _ => (WordOp::SMax, Sign::Signed),
        };
        if a.bits <= 32 {
            let (x, y) = (self.whole_dwords(a, sign)[0], self.whole_dwords(b, sign)[0]);
            return a.with(smallvec![self.word(op, x, y)]);
        }
        let prefers_a = self.compare(predicate, a, b);
        self.select_int(prefers_a, a, b)
    }

    /// All ones if the value is negative, and otherwise zero.
    pub fn sign_mask(&mut self, value: &Int) -> Int {
        let dwords = self.whole_dwords(value, Sign::Signed);
        value.with(smallvec![self.filler(&dwords, Sign::Signed); dwords.len()])
    }

    /// Negates the value where a sign mask is set.
    pub fn negate_by(&mut self, value: &Int, sign_mask: &Int) -> Int {
        let inverted = self.bitwise(Logic::Xor, value, sign_mask);
        self.sub(&inverted, sign_mask)
    }

    pub fn abs(&mut self, value: &Int) -> Int {
        let sign_mask = self.sign_mask(value);
        self.negate_by(value, &sign_mask)
    }
}
