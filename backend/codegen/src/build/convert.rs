//! Conversions to and from floats, each rounded once.

use wavecheck_ir::{FloatPredicate, IntPredicate};
use wavecheck_isa::VCvt;

use super::{Builder, Float, FloatOp, Format, Int, Logic, Sign, WordOp, sources};
use crate::error::{Error, Result};
use crate::mir::Dword;

const BFLOAT_NAN: Dword = Dword::Const(0x7fc0);
/// The bits of a 64-bit integer that a double may have no room for.
const BELOW_DOUBLE: u32 = 0x7ff;

impl Sign {
    fn pick<T>(self, unsigned: T, signed: T) -> T {
        if self == Self::Signed { signed } else { unsigned }
    }
}

impl Builder {
    pub fn convert_float(&mut self, x: &Float, to: Format) -> Float {
        use Format::*;
        match (x.format, to) {
            (from, to) if from == to => x.clone(),
            (Half, Single) => self.conversion(VCvt::CvtF32F16, &x.dwords, to),
            (Single, Half) => self.conversion(VCvt::CvtF16F32, &x.dwords, to),
            (Single, Double) => self.conversion(VCvt::CvtF64F32, &x.dwords, to),
            (Double, Single) => self.conversion(VCvt::CvtF32F64, &x.dwords, to),
            (BFloat, Single) => Float::new(to, &[self.word_by(WordOp::Shl, x.dwords[0], 16)]),
            (Single, BFloat) => self.round_to_bfloat(x),
            (Double, _) => {
                let single = self.convert_float(x, Single);
                let rounded = self.convert_float(&single, Double);
                let error = self.float_sub(x, &rounded);
                let odd = self.round_to_odd(&single, &error);
                self.convert_float(&odd, to)
            }
            _ => {
                let single = self.convert_float(x, Single);
                self.convert_float(&single, to)
            }
        }
    }

    fn conversion(&mut self, opcode: VCvt, source: &[Dword], to: Format) -> Float {
        Float::new(to, &self.alu(opcode, sources![source]))
    }

    fn round_to_bfloat(&mut self, x: &Float) -> Float {
        let bits = x.dwords[0];
        let upper = self.word_by(WordOp::LShr, bits, 16);
        let is_odd = self.word_by(WordOp::And, upper, 1);
        let bias = self.word_by(WordOp::Add, is_odd, 0x7fff);
        let biased = self.word(WordOp::Add, bits, bias);
        let rounded = self.word_by(WordOp::LShr, biased, 16);
        let is_nan = self.compare_floats(FloatPredicate::Uno, x, x);
        Float::new(Format::BFloat, &[self.select_word(is_nan, BFLOAT_NAN, rounded)])
    }

    pub fn int_to_float(&mut self, value: &Int, sign: Sign, to: Format) -> Result<Float> {
        let to_double = sign.pick(VCvt::CvtF64U32, VCvt::CvtF64I32);
        let wide = match self.whole_dwords(value, sign)[..] {
            // What a single must round is beyond the range of a half.
            [word]
                if matches!(to, Format::Single | Format::Half)
                    || (to == Format::BFloat && value.bits <= 24) =>
            {
                self.conversion(sign.pick(VCvt::CvtF32U32, VCvt::CvtF32I32), &[word], Format::Single)
            }
            [word] => self.conversion(to_double, &[word], Format::Double),
            [low, high] => {
                let low = if to == Format::Double { low } else { self.make_exact(low, high, sign) };
                let high = self.conversion(to_double, &[high], Format::Double);
                let high = self.ldexp(&high, Dword::Const(32));
                let low = self.conversion(VCvt::CvtF64U32, &[low], Format::Double);
                self.float(FloatOp::Add, &[&high, &low])
            }
            _ => return Err(Error::unsupported("conversion of an integer wider than 64 bits to a float")),
        };
        Ok(self.convert_float(&wide, to))
    }

    /// Rounds the low dword of a large integer to odd, so that a double holds it exactly.
    fn make_exact(&mut self, low: Dword, high: Dword, sign: Sign) -> Dword {
        let lost = self.word_by(WordOp::And, low, BELOW_DOUBLE);
        let sticky = self.word_by(WordOp::Add, lost, BELOW_DOUBLE);
        let marked = self.word(WordOp::Or, low, sticky);
        let odd = self.word_by(WordOp::And, marked, !BELOW_DOUBLE);
        let centred = self.word_by(WordOp::Add, high, sign.pick(0, 1 << 20));
        let is_small = self.compare_words(IntPredicate::Ult, centred, Dword::Const(1 << 21));
        self.select_word(is_small, low, odd)
    }

    /// Rounds towards zero. A result of up to 32 bits is first saturated to 32, with NaN as 0.
    pub fn float_to_int(&mut self, x: &Float, sign: Sign, bits: u32) -> Result<Int> {
        let from_double = sign.pick(VCvt::CvtU32F64, VCvt::CvtI32F64);
        let dwords = match bits {
            ..=32 if x.format == Format::Double => self.alu(from_double, sources![x]),
            ..=32 => {
                let single = self.convert_float(x, Format::Single);
                self.alu(sign.pick(VCvt::CvtU32F32, VCvt::CvtI32F32), sources![&single])
            }
            33..=64 => {
                let x = self.convert_float(x, Format::Double);
                let whole = self.float(FloatOp::Trunc, &[&x]);
                let high = self.ldexp(&whole, Dword::Const(-32i32 as u32));
                let high = self.float(FloatOp::Floor, &[&high]);
                let low = self.float(FloatOp::Fma, &[&high, &x.like(-2f64.powi(32)), &whole]);
                let mut dwords = self.alu(VCvt::CvtU32F64, sources![&low]);
                dwords.extend(self.alu(from_double, sources![&high]));
                dwords
            }
            _ => return Err(Error::unsupported("conversion of a float to an integer wider than 64 bits")),
        };
        Ok(Int::new(&dwords, bits))
    }

    pub fn float_to_int_saturating(&mut self, x: &Float, sign: Sign, bits: u32) -> Result<Int> {
        let x = self.convert_float(x, if x.format == Format::Double { x.format } else { Format::Single });
        let mut result = self.float_to_int(&x, sign, bits)?;
        if bits == 32 {
            return Ok(result);
        }
        let least = sign.pick(result.like(0), result.sign_bit());
        let greatest = self.bitwise(Logic::Xor, &least, &least.like(-1));
        let end = 2f64.powi(sign.pick(bits, bits - 1) as i32);
        for (predicate, bound, limit) in [
            (FloatPredicate::Oge, x.like(end), greatest),
            (FloatPredicate::Olt, x.like(sign.pick(0.0, -end)), least),
            (FloatPredicate::Uno, x.clone(), result.like(0)),
        ] {
            let is_beyond = self.compare_floats(predicate, &x, &bound);
            result = self.select_int(is_beyond, &limit, &result);
        }
        Ok(result)
    }
}
