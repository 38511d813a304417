//! Counting and rearranging the bits of integers.

use wavecheck_isa::{Salu, VInt};

use super::{Builder, Int, Logic, Shift, Sign, WordOp, ZERO, is_vector};
use crate::error::Result;
use crate::mir::{Dword, Tuple};

/// The `v_perm_b32` selector that reverses the bytes of its second source.
const REVERSE_BYTES: Dword = Dword::Const(0x0001_0203);

impl Builder {
    pub fn count_ones(&mut self, value: &Int) -> Int {
        let count = self.whole_dwords(value, Sign::Unsigned).into_iter().fold(ZERO, |count, word| {
            if is_vector(&[word]) {
                return self.op(VInt::BcntU32B32, &[word, count]);
            }
            let more = self.op(Salu::Bcnt1I32B32, &[word]);
            self.word(WordOp::Add, count, more)
        });
        Int::new(&[self.with_width(count, value.bits.ilog2() + 1)], value.bits)
    }

    pub fn leading_zeros(&mut self, value: &Int) -> Int {
        let mut dwords = self.whole_dwords(value, Sign::Unsigned);
        dwords.reverse();
        let padded = value.bits.next_multiple_of(32);
        let count = self.first_set_bit(&dwords, padded, Salu::ClzI32U32, VInt::ClzI32U32);
        Int::new(&[self.word_by(WordOp::Sub, count, padded - value.bits)], value.bits)
    }

    pub fn trailing_zeros(&mut self, value: &Int) -> Int {
        let dwords = self.whole_dwords(value, Sign::Unsigned);
        Int::new(&[self.first_set_bit(&dwords, value.bits, Salu::CtzI32B32, VInt::CtzI32B32)], value.bits)
    }

    /// Searches dwords in turn with an instruction that gives all ones where it finds nothing.
    fn first_set_bit(&mut self, dwords: &[Dword], if_none: u32, scalar: Salu, vector: VInt) -> Dword {
        dwords.iter().zip(0..).fold(Dword::Const(if_none), |first, (&word, index)| {
            let within = self.unary(scalar, vector, word);
            let position = self.word_by(WordOp::Or, within, 32 * index);
            self.word(WordOp::UMin, first, position)
        })
    }

    pub fn reverse_bits(&mut self, value: &Int) -> Int {
        self.reverse(value, |builder, word| builder.unary(Salu::BrevB32, VInt::BfrevB32, word))
    }

    pub fn reverse_bytes(&mut self, value: &Int) -> Int {
        self.reverse(value, |builder, word| builder.op(VInt::PermB32, &[ZERO, word, REVERSE_BYTES]))
    }

    fn reverse(&mut self, value: &Int, reverse_word: fn(&mut Self, Dword) -> Dword) -> Int {
        let dwords: Tuple = value.dwords.iter().rev().map(|&word| reverse_word(self, word)).collect();
        let padded = Int::new(&dwords, value.bits.next_multiple_of(32));
        let reversed = self.shift_by(Shift::Right(Sign::Unsigned), &padded, padded.bits - value.bits);
        Int::new(&reversed.dwords, value.bits)
    }

    /// Shifts the pair `high:low`, and keeps the half that bits move into.
    pub fn funnel_shift(&mut self, shift: Shift, high: &Int, low: &Int, amount: &Int) -> Result<Int> {
        const RIGHT: Shift = Shift::Right(Sign::Unsigned);
        let (_, amount) = self.divide(Sign::Unsigned, amount, &amount.like(high.bits.into()))?;
        // Two steps make up the rest of the width, which may be all of it.
        let rest = self.sub(&amount.like(i128::from(high.bits) - 1), &amount);
        let (kept, entering, opposite) =
            if shift == Shift::Left { (high, low, RIGHT) } else { (low, high, Shift::Left) };
        let kept = self.shift(shift, kept, &amount);
        let entering = self.shift_by(opposite, entering, 1);
        let entering = self.shift(opposite, &entering, &rest);
        Ok(self.bitwise(Logic::Or, &kept, &entering))
    }
}
