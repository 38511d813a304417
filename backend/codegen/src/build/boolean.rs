//! Truth values, lane masks, and choosing by them.

use wavecheck_ir::IntPredicate;
use wavecheck_isa::{Salu, VInt};

use super::{Builder, Source, WordOp, ZERO, is_vector, opcodes, sources};
use crate::mir::{Dword, Tuple};

/// An `i1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bool {
    Const(bool),
    /// A comparison that is made anew wherever it is needed. This is how uniform conditions reach
    /// SCC, which cannot be kept.
    Compare(IntPredicate, Dword, Dword),
    /// A bit for each lane. Those of inactive lanes are arbitrary.
    Mask(Mask),
}

/// A bit for each lane. In wave32 the second dword repeats the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask(pub [Dword; 2]);

/// An operation on truth values or masks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logic {
    And,
    Or,
    Xor,
}

impl Mask {
    pub const NONE: Self = Self([ZERO; 2]);
    pub const ALL: Self = Self([Dword::Const(u32::MAX); 2]);

    pub fn new(dwords: &[Dword]) -> Self {
        Self([dwords[0], dwords[dwords.len() - 1]])
    }
}

impl Bool {
    pub fn is_nonzero(word: Dword) -> Self {
        match word {
            Dword::Const(bits) => Self::Const(bits != 0),
            _ => Self::Compare(IntPredicate::Ne, word, ZERO),
        }
    }

    /// Whether it is the same in all lanes by construction.
    pub fn is_scalar(self) -> bool {
        match self {
            Self::Const(_) => true,
            Self::Compare(_, a, b) => !is_vector(&[a, b]),
            Self::Mask(_) => false,
        }
    }
}

impl Logic {
    pub fn on_words(self) -> WordOp {
        match self {
            Self::And => WordOp::And,
            Self::Or => WordOp::Or,
            Self::Xor => WordOp::Xor,
        }
    }

    fn on_masks(self) -> [Salu; 2] {
        match self {
            Self::And => [Salu::AndB32, Salu::AndB64],
            Self::Or => [Salu::OrB32, Salu::OrB64],
            Self::Xor => [Salu::XorB32, Salu::XorB64],
        }
    }
}

impl Builder {
    pub fn compare_words(&mut self, predicate: IntPredicate, a: Dword, b: Dword) -> Bool {
        match (a, b) {
            (Dword::Const(a), Dword::Const(b)) => Bool::Const(holds(predicate, a, b)),
            _ if a == b => Bool::Const(holds(predicate, 0, 0)),
            _ if is_vector(&[a, b]) => Bool::Mask(self.mask_of(Bool::Compare(predicate, a, b))),
            _ => Bool::Compare(predicate, a, b),
        }
    }

    pub fn not(&mut self, value: Bool) -> Bool {
        match value {
            Bool::Const(value) => Bool::Const(!value),
            Bool::Compare(predicate, a, b) => Bool::Compare(inverse(predicate), a, b),
            Bool::Mask(mask) => Bool::Mask(self.mask_op([Salu::NotB32, Salu::NotB64], sources![mask])),
        }
    }

    pub fn logic(&mut self, op: Logic, a: Bool, b: Bool) -> Bool {
        match (a, b) {
            (Bool::Const(known), other) | (other, Bool::Const(known)) => match (op, known) {
                (Logic::And, false) | (Logic::Or, true) => Bool::Const(known),
                (Logic::Xor, true) => self.not(other),
                _ => other,
            },
            _ if a.is_scalar() && b.is_scalar() => {
                let (a, b) = (self.bit_of(a), self.bit_of(b));
                Bool::is_nonzero(self.word(op.on_words(), a, b))
            }
            _ => {
                let (a, b) = (self.mask_of(a), self.mask_of(b));
                Bool::Mask(self.mask_op(op.on_masks(), sources![a, b]))
            }
        }
    }

    pub fn select_bool(&mut self, condition: Bool, if_true: Bool, if_false: Bool) -> Bool {
        if [condition, if_true, if_false].into_iter().all(Bool::is_scalar) {
            let (a, b) = (self.bit_of(if_true), self.bit_of(if_false));
            return Bool::is_nonzero(self.select_word(condition, a, b));
        }
        let inverse = self.not(condition);
        let (a, b) = (self.logic(Logic::And, condition, if_true), self.logic(Logic::And, inverse, if_false));
        self.logic(Logic::Or, a, b)
    }

    pub fn select(&mut self, condition: Bool, if_true: &[Dword], if_false: &[Dword]) -> Tuple {
        let (mut mask, mut is_in_scc) = (None, false);
        let choose = |(&a, &b): (&Dword, &Dword)| {
            let chosen = match condition {
                _ if a == b => return a,
                Bool::Const(known) => return if known { a } else { b },
                _ if condition.is_scalar() && !is_vector(&[a, b]) => {
                    if std::mem::replace(&mut is_in_scc, true) {
                        self.glue()
                    } else {
                        self.set_scc(condition)
                    }
                    self.op(Salu::CselectB32, &[a, b])
                }
                _ => {
                    is_in_scc = false;
                    let mask = *mask.get_or_insert_with(|| self.mask_of(condition));
                    self.alu(VInt::CndmaskB32, sources![b, a, mask])[0]
                }
            };
            self.with_width(chosen, self.width(a).max(self.width(b)))
        };
        if_true.iter().zip(if_false).map(choose).collect()
    }

    pub fn select_word(&mut self, condition: Bool, if_true: Dword, if_false: Dword) -> Dword {
        self.select(condition, &[if_true], &[if_false])[0]
    }

    /// The value as 0 or 1.
    pub fn bit_of(&mut self, value: Bool) -> Dword {
        match value {
            Bool::Compare(IntPredicate::Ne, word, ZERO) if self.width(word) <= 1 => word,
            _ => self.select_word(value, Dword::Const(1), ZERO),
        }
    }

    /// The lowest bit of a dword.
    pub fn bool_of(&mut self, word: Dword) -> Bool {
        Bool::is_nonzero(self.word_by(WordOp::And, word, 1))
    }

    pub fn mask_of(&mut self, value: Bool) -> Mask {
        match value {
            Bool::Const(true) => Mask::ALL,
            Bool::Const(false) => Mask::NONE,
            Bool::Mask(mask) => mask,
            Bool::Compare(..) if value.is_scalar() => {
                self.set_scc(value);
                self.mask_op([Salu::CselectB32, Salu::CselectB64], sources![Mask::ALL, Mask::NONE])
            }
            Bool::Compare(predicate, a, b) => {
                Mask::new(&self.alu(opcodes::vector_compare(predicate, 32), sources![a, b]))
            }
        }
    }

    /// The active lanes in which the value holds.
    pub fn lanes_where(&mut self, value: Bool) -> Mask {
        let exec = self.machine.exec();
        match self.mask_of(value) {
            Mask::NONE => Mask::NONE,
            Mask::ALL => self.mask_op([Salu::MovB32, Salu::MovB64], sources![exec]),
            mask => self.mask_op(Logic::And.on_masks(), sources![exec, mask]),
        }
    }

    pub fn union(&mut self, a: Mask, b: Mask) -> Mask {
        match (a, b) {
            (Mask::NONE, other) | (other, Mask::NONE) => other,
            _ => self.mask_op(Logic::Or.on_masks(), sources![a, b]),
        }
    }

    /// The lanes of `mask` together with the active ones.
    pub fn with_active_lanes(&mut self, mask: Mask) -> Mask {
        match mask {
            Mask::NONE => self.lanes_where(Bool::Const(true)),
            _ => self.mask_op(Logic::Or.on_masks(), sources![self.machine.exec(), mask]),
        }
    }

    /// The active lanes that are not in `mask`.
    pub fn other_lanes(&mut self, mask: Mask) -> Mask {
        self.mask_op([Salu::Andn2B32, Salu::Andn2B64], sources![self.machine.exec(), mask])
    }

    /// Sets SCC, for the next instruction, to whether the value holds in any active lane.
    pub fn set_scc(&mut self, value: Bool) {
        match value {
            Bool::Compare(predicate, a, b) if value.is_scalar() => {
                self.alu(opcodes::scalar_compare(predicate), sources![a, b]);
            }
            _ => {
                let mask = self.mask_of(value);
                self.mask_op(Logic::And.on_masks(), sources![self.machine.exec(), mask]);
            }
        }
        self.glue();
    }

    /// The dwords that a mask has at this wave size.
    pub fn mask_dwords(&self, mask: Mask) -> Tuple {
        Tuple::from_slice(&mask.0[..self.machine.wave.mask_dwords().into()])
    }

    /// Applies the first instruction in wave32, and the second in wave64.
    fn mask_op(&mut self, by_wave: [Salu; 2], sources: &[Source]) -> Mask {
        Mask::new(&self.alu(by_wave[usize::from(self.machine.lanes() == 64)], sources))
    }
}

fn holds(predicate: IntPredicate, a: u32, b: u32) -> bool {
    use IntPredicate::*;
    match predicate {
        Eq => a == b,
        Ugt => a > b,
        Ult => a < b,
        Sgt => a as i32 > b as i32,
        Slt => (a as i32) < b as i32,
        Ne | Uge | Ule | Sge | Sle => !holds(inverse(predicate), a, b),
    }
}

fn inverse(predicate: IntPredicate) -> IntPredicate {
    use IntPredicate::*;
    match predicate {
        Eq => Ne,
        Ne => Eq,
        Ugt => Ule,
        Ule => Ugt,
        Ult => Uge,
        Uge => Ult,
        Sgt => Sle,
        Sle => Sgt,
        Slt => Sge,
        Sge => Slt,
    }
}
