//! Integer arithmetic that detects overflow, or saturates.

use wavecheck_ir::IntPredicate;

use super::{Bool, Builder, Int, Logic, Sign};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checked {
    Add(Sign),
    Sub(Sign),
    Mul(Sign),
}

impl Builder {
    /// The wrapped result, and whether it differs from the true one.
    pub fn overflowing(&mut self, op: Checked, a: &Int, b: &Int) -> (Int, Bool) {
        let (result, should_fall) = match op {
            Checked::Add(Sign::Unsigned) => {
                let sum = self.add(a, b);
                let carries = self.compare(IntPredicate::Ult, &sum, a);
                return (sum, carries);
            }
            Checked::Sub(Sign::Unsigned) => return (self.sub(a, b), self.compare(IntPredicate::Ult, a, b)),
            Checked::Mul(sign) => return self.overflowing_mul(sign, a, b),
            Checked::Add(Sign::Signed) => (self.add(a, b), self.compare(IntPredicate::Slt, b, &b.like(0))),
            Checked::Sub(Sign::Signed) => (self.sub(a, b), self.compare(IntPredicate::Sgt, b, &b.like(0))),
        };
        let fell = self.compare(IntPredicate::Slt, &result, a);
        (result, self.logic(Logic::Xor, fell, should_fall))
    }

    fn overflowing_mul(&mut self, sign: Sign, a: &Int, b: &Int) -> (Int, Bool) {
        let (x, y) = (self.resize(a, sign, 2 * a.bits), self.resize(b, sign, 2 * a.bits));
        let exact = self.mul(&x, &y);
        let wrapped = Int::new(&exact.dwords, a.bits);
        let extended = self.resize(&wrapped, sign, exact.bits);
        (wrapped, self.compare(IntPredicate::Ne, &exact, &extended))
    }

    /// Adds or subtracts, stopping at the ends of the range.
    pub fn saturating(&mut self, op: Checked, a: &Int, b: &Int) -> Int {
        let (wrapped, overflows) = self.overflowing(op, a, b);
        let limit = match op {
            Checked::Add(Sign::Unsigned) => a.like(-1),
            Checked::Sub(Sign::Unsigned) => a.like(0),
            _ => {
                let wrong_sign = self.sign_mask(&wrapped);
                self.bitwise(Logic::Xor, &wrong_sign, &a.sign_bit())
            }
        };
        self.select_int(overflows, &limit, &wrapped)
    }
}
