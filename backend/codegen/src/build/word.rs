//! Arithmetic on single dwords. It is scalar unless an operand is in a vector register.

use wavecheck_isa::{Salu, VInt, VLane};

use super::{Builder, Sign, ZERO, is_vector};
use crate::mir::{Bank, Dword, Inst, Op, Operand, Place, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordOp {
    Add,
    Sub,
    Mul,
    /// The upper half of the unsigned product.
    MulHigh,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    UMin,
    UMax,
    SMin,
    SMax,
}

/// How the order of an operation's operands matters.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Any,
    Kept,
    /// The vector instruction takes them the other way round.
    Reversed,
}

struct Rule(Salu, VInt, Order, fn(u32, u32) -> u32);

impl WordOp {
    fn rule(self) -> Rule {
        use Order::*;
        match self {
            Self::Add => Rule(Salu::AddI32, VInt::AddU32, Any, u32::wrapping_add),
            Self::Sub => Rule(Salu::SubI32, VInt::SubU32, Kept, u32::wrapping_sub),
            Self::Mul => Rule(Salu::MulI32, VInt::MulLoU32, Any, u32::wrapping_mul),
            Self::MulHigh => Rule(Salu::MulHiU32, VInt::MulHiU32, Any, |a, b| a.carrying_mul(b, 0).1),
            Self::And => Rule(Salu::AndB32, VInt::AndB32, Any, |a, b| a & b),
            Self::Or => Rule(Salu::OrB32, VInt::OrB32, Any, |a, b| a | b),
            Self::Xor => Rule(Salu::XorB32, VInt::XorB32, Any, |a, b| a ^ b),
            Self::Shl => Rule(Salu::LshlB32, VInt::LshlrevB32, Reversed, u32::wrapping_shl),
            Self::LShr => Rule(Salu::LshrB32, VInt::LshrrevB32, Reversed, u32::wrapping_shr),
            Self::AShr => {
                Rule(Salu::AshrI32, VInt::AshrrevI32, Reversed, |a, b| (a as i32).wrapping_shr(b) as u32)
            }
            Self::UMin => Rule(Salu::MinU32, VInt::MinU32, Any, u32::min),
            Self::UMax => Rule(Salu::MaxU32, VInt::MaxU32, Any, u32::max),
            Self::SMin => Rule(Salu::MinI32, VInt::MinI32, Any, |a, b| (a as i32).min(b as i32) as u32),
            Self::SMax => Rule(Salu::MaxI32, VInt::MaxI32, Any, |a, b| (a as i32).max(b as i32) as u32),
        }
    }
}

/// The lowest `bits` bits.
pub fn low_bits(bits: u32) -> u32 {
    !u32::MAX.unbounded_shl(bits)
}

impl Builder {
    pub fn word(&mut self, op: WordOp, a: Dword, b: Dword) -> Dword {
        let Rule(scalar, vector, order, fold) = op.rule();
        let (a, b) = match (a, b) {
            (Dword::Const(a), Dword::Const(b)) => return Dword::Const(fold(a, b)),
            (Dword::Const(_), _) if order == Order::Any => (b, a),
            _ => (a, b),
        };
        let width = self.result_width(op, a, b).min(32);
        if width == 0 {
            return ZERO;
        }
        if let Some(simpler) = self.simplify(op, a, b) {
            return simpler;
        }
        let is_short_product = op == WordOp::Mul && self.width(a).max(self.width(b)) <= 24;
        let vector = if is_short_product { VInt::MulU32U24 } else { vector };
        let result = match order {
            _ if !is_vector(&[a, b]) => self.op(scalar, &[a, b]),
            Order::Kept => self.op(vector, &[a, b]),
            // The short encoding takes a scalar or a constant only as its first source.
            Order::Any if is_vector(&[b]) => self.op(vector, &[a, b]),
            Order::Any | Order::Reversed => self.op(vector, &[b, a]),
        };
        self.with_width(result, width)
    }

    /// The operation with a constant second operand.
    pub fn word_by(&mut self, op: WordOp, a: Dword, b: u32) -> Dword {
        self.word(op, a, Dword::Const(b))
    }

    fn simplify(&mut self, op: WordOp, a: Dword, b: Dword) -> Option<Dword> {
        use WordOp::*;
        if op == AShr && self.width(a) < 32 {
            return Some(self.word(LShr, a, b));
        }
        let Dword::Const(b) = b else { return None };
        Some(match op {
            Add | Sub | Or | Xor | Shl | LShr | AShr if b == 0 => a,
            And if low_bits(self.width(a)) & !b == 0 => a,
            Sub => self.word_by(Add, a, b.wrapping_neg()),
            Mul if b.is_power_of_two() => self.word_by(Shl, a, b.ilog2()),
            MulHigh if b == 1 => ZERO,
            MulHigh if b.is_power_of_two() => self.word_by(LShr, a, 32 - b.ilog2()),
            _ => return None,
        })
    }

    /// A bound on how many low bits of the result can be set.
    fn result_width(&self, op: WordOp, a: Dword, b: Dword) -> u32 {
        use WordOp::*;
        let (x, y) = (self.width(a), self.width(b));
        match (op, b) {
            (Mul, _) | (Shl | LShr | AShr, _) if x == 0 => 0,
            (Mul, ZERO) => 0,
            (Mul, _) => x + y,
            (Add, _) => x.max(y) + 1,
            (MulHigh, _) => (x + y).saturating_sub(32),
            (And | UMin, _) => x.min(y),
            (Or | Xor | UMax | SMin | SMax, _) => x.max(y),
            (Shl, Dword::Const(amount)) => x + amount % 32,
            (LShr, Dword::Const(amount)) => x.saturating_sub(amount % 32),
            (LShr, _) => x,
            (Sub | Shl | AShr, _) => 32,
        }
    }

    /// Extends the low `bits` bits to a whole dword.
    pub fn extend_word(&mut self, word: Dword, bits: u32, sign: Sign) -> Dword {
        match sign {
            Sign::Unsigned => self.word_by(WordOp::And, word, low_bits(bits)),
            Sign::Signed if bits == 32 || self.width(word) < bits => word,
            Sign::Signed if is_vector(&[word]) => self.op(VInt::BfeI32, &[word, ZERO, Dword::Const(bits)]),
            Sign::Signed if word.value().is_some() && matches!(bits, 8 | 16) => {
                self.op(if bits == 8 { Salu::SextI32I8 } else { Salu::SextI32I16 }, &[word])
            }
            Sign::Signed => {
                let raised = self.word_by(WordOp::Shl, word, 32 - bits);
                self.word_by(WordOp::AShr, raised, 32 - bits)
            }
        }
    }

    /// The dword that starts `shift` bits, fewer than 32, into the pair `high:low`.
    pub fn funnel(&mut self, high: Dword, low: Dword, shift: u32) -> Dword {
        if shift == 0 {
            return low;
        }
        if is_vector(&[high, low]) && high != ZERO && low != ZERO {
            return self.op(VInt::AlignbitB32, &[high, low, Dword::Const(shift)]);
        }
        let lower = self.word_by(WordOp::LShr, low, shift);
        self.append_bits(lower, high, 32 - shift)
    }

    /// The low `position` bits of `low`, with `high` above them.
    pub fn append_bits(&mut self, low: Dword, high: Dword, position: u32) -> Dword {
        let low = self.extend_word(low, position, Sign::Unsigned);
        if is_vector(&[high]) && low != ZERO {
            return self.op(VInt::LshlOrB32, &[high, Dword::Const(position), low]);
        }
        let high = self.word_by(WordOp::Shl, high, position);
        self.word(WordOp::Or, low, high)
    }

    /// Applies whichever of two equivalent instructions suits the operand.
    pub fn unary(&mut self, scalar: Salu, vector: VInt, word: Dword) -> Dword {
        if is_vector(&[word]) { self.op(vector, &[word]) } else { self.op(scalar, &[word]) }
    }

    /// The first active lane's value, as a scalar.
    pub fn first_lane(&mut self, word: Dword) -> Dword {
        if !is_vector(&[word]) {
            return word;
        }
        let scalar = self.op(VLane::Readfirstlane, &[word]);
        self.with_width(scalar, self.width(word))
    }

    /// A copy of a scalar for each active lane. A constant needs none.
    pub fn each_lane(&mut self, word: Dword) -> Dword {
        if word.bank() != Some(Bank::Scalar) {
            return word;
        }
        let copy = self.fresh(Bank::Vector, 1);
        let result = copy[0];
        let operands = vec![
            Operand::new(Role::Def, copy, Place::VGPR),
            Operand::new(Role::Use, [word].into_iter().collect(), Place::SGPR),
        ];
        self.push(Inst { removable: true, ..Inst::new(Op::Broadcast, operands) });
        self.with_width(result, self.width(word))
    }

    /// Each lane's own number.
    pub fn lane_id(&mut self) -> Dword {
        let mut id = self.op(VLane::MbcntLo, &[Dword::Const(u32::MAX), ZERO]);
        if self.machine.lanes() == 64 {
            id = self.op(VLane::MbcntHi, &[Dword::Const(u32::MAX), id]);
        }
        self.with_width(id, 6)
    }
}
