//! Integer division, for which there is no instruction.
//!
//! A float reciprocal, rounded down and refined by Newton's method, gives a fixed-point one. Its
//! product with the dividend is at most two short of the quotient.

use wavecheck_ir::IntPredicate;
use wavecheck_isa::{VCvt, VFloat};

use super::{Builder, Int, Logic, Shift, Sign, ZERO, is_vector};
use crate::error::{Error, Result};
use crate::mir::Dword;

const TWO_TO_32: f32 = 4_294_967_296.0;
/// Just under 2^32 and 2^64, so that the error of `v_rcp_f32` never makes a reciprocal too large.
const UNDER_TWO_TO_32: f32 = TWO_TO_32.next_down().next_down();
const UNDER_TWO_TO_64: f32 = (TWO_TO_32 * TWO_TO_32).next_down().next_down().next_down().next_down();

fn float(value: f32) -> Dword {
    Dword::Const(value.to_bits())
}

impl Builder {
    /// The quotient and the remainder.
    pub fn divide(&mut self, sign: Sign, dividend: &Int, divisor: &Int) -> Result<(Int, Int)> {
        if sign == Sign::Unsigned {
            return self.divide_unsigned(dividend, divisor);
        }
        let signs = [dividend, divisor].map(|value| self.sign_mask(value));
        let magnitudes = [self.negate_by(dividend, &signs[0]), self.negate_by(divisor, &signs[1])];
        let (quotient, remainder) = self.divide_unsigned(&magnitudes[0], &magnitudes[1])?;
        let differ = self.bitwise(Logic::Xor, &signs[0], &signs[1]);
        Ok((self.negate_by(&quotient, &differ), self.negate_by(&remainder, &signs[0])))
    }

    fn divide_unsigned(&mut self, dividend: &Int, divisor: &Int) -> Result<(Int, Int)> {
        if let Some(power) = divisor.as_constant().filter(|divisor| divisor.is_power_of_two()) {
            let quotient = self.shift_by(Shift::Right(Sign::Unsigned), dividend, power.ilog2());
            return Ok((quotient, self.bitwise(Logic::And, dividend, &dividend.like((power - 1) as i128))));
        }
        let operands = [dividend, divisor].map(|value| self.whole_dwords(value, Sign::Unsigned));
        let used = operands.iter().filter_map(|dwords| dwords.iter().rposition(|&dword| dword != ZERO)).max();
        let bits = 32 * (used.unwrap_or(0) as u32 + 1);
        if bits > 64 {
            return Err(Error::unsupported("division of integers wider than 64 bits"));
        }
        let [n, d] = operands.map(|dwords| Int::new(&dwords, bits));
        let reciprocal = self.reciprocal(&d);
        let mut quotient = self.mul_high(&n, &reciprocal);
        let product = self.mul(&quotient, &d);
        let mut remainder = self.sub(&n, &product);
        for _ in 0..2 {
            let is_short = self.compare(IntPredicate::Uge, &remainder, &d);
            let (next, less) = (self.add(&quotient, &d.like(1)), self.sub(&remainder, &d));
            quotient = self.select_int(is_short, &next, &quotient);
            remainder = self.select_int(is_short, &less, &remainder);
        }
        Ok((Int::new(&quotient.dwords, dividend.bits), Int::new(&remainder.dwords, dividend.bits)))
    }

    /// 2^bits / `divisor`, or slightly less.
    fn reciprocal(&mut self, divisor: &Int) -> Int {
        if let Some(known) = divisor.as_constant() {
            return divisor.like((((1 << divisor.bits) - 1) / known.max(1)) as i128);
        }
        let mut estimate = self.estimate_reciprocal(divisor);
        if !is_vector(&divisor.dwords) {
            estimate.dwords.iter_mut().for_each(|dword| *dword = self.first_lane(*dword));
        }
        let negated = self.sub(&divisor.like(0), divisor);
        divisor.dwords.iter().fold(estimate, |estimate, _| {
            let error = self.mul(&negated, &estimate);
            let correction = self.mul_high(&estimate, &error);
            self.add(&estimate, &correction)
        })
    }

    fn estimate_reciprocal(&mut self, divisor: &Int) -> Int {
        let low = self.op(VCvt::CvtF32U32, &[divisor.low()]);
        let Some(&high) = divisor.dwords.get(1) else {
            let inverse = self.op(VFloat::RcpIflagF32, &[low]);
            let scaled = self.op(VFloat::MulF32, &[float(UNDER_TWO_TO_32), inverse]);
            return Int::word(self.op(VCvt::CvtU32F32, &[scaled]));
        };
        let high = self.op(VCvt::CvtF32U32, &[high]);
        let whole = self.op(VFloat::FmaF32, &[high, float(TWO_TO_32), low]);
        let inverse = self.op(VFloat::RcpF32, &[whole]);
        let scaled = self.op(VFloat::MulF32, &[float(UNDER_TWO_TO_64), inverse]);
        let high = self.op(VFloat::MulF32, &[float(1.0 / TWO_TO_32), scaled]);
        let high = self.op(VFloat::TruncF32, &[high]);
        let low = self.op(VFloat::FmaF32, &[high, float(-TWO_TO_32), scaled]);
        Int::new(&[low, high].map(|part| self.op(VCvt::CvtU32F32, &[part])), 64)
    }

    /// The upper half of the unsigned product of whole dwords.
    fn mul_high(&mut self, a: &Int, b: &Int) -> Int {
        let product = self.mul(&Int::new(&a.dwords, 2 * a.bits), &Int::new(&b.dwords, 2 * a.bits));
        Int::new(&product.dwords[a.dwords.len()..], a.bits)
    }
}
