//! Integers of which enough is known to say where `nuw`, `nsw`, `exact`, `disjoint` and `nneg` hold.

use wavecheck_ir::BinaryOp::{self, *};
use wavecheck_ir::{CastOp, Flags};

use crate::builder::{I8, I16, I32, I64, Ty, Value};
use crate::generator::Generator;

/// An integer, read as unsigned.
#[derive(Clone, Copy)]
pub struct Bounded {
    pub value: Value,
    pub most: u64,
    /// How many of its lowest bits are zero.
    zeros: u32,
}

fn all_ones(ty: Ty) -> u64 {
    u64::MAX >> (64 - ty.element_bits())
}

/// Gives an instruction most of the flags that hold for it.
fn flagged(g: &mut Generator, value: Value, holding: &[(bool, Flags)]) -> Value {
    let flags =
        holding.iter().filter(|(holds, _)| *holds && g.dice.percent(80)).map(|&(_, flag)| flag).collect();
    g.ir.with_flags(value, flags)
}

impl Bounded {
    pub fn constant(ty: Ty, number: u64) -> Self {
        let most = number & all_ones(ty);
        Self { value: Value::int(ty, most), most, zeros: most.trailing_zeros().min(ty.element_bits() - 1) }
    }

    /// An operand, brought down to at most `limit` in one of the ways that programs take.
    pub fn operand(g: &mut Generator, ty: Ty, limit: u64) -> Self {
        let (source, most) = (g.steering(ty), limit.clamp(1, all_ones(ty) - 1));
        let mask = (1 << (most + 1).ilog2()) - 1;
        let (value, most) = match g.dice.below(4) {
            0 => (g.ir.with_constant(And, source, mask), mask),
            1 => (g.ir.with_constant(LShr, source, (ty.element_bits() - mask.count_ones()).into()), mask),
            2 if ty.element_bits() <= 32 => (g.ir.with_constant(URem, source, most + 1), most),
            _ => (g.ir.overloaded("umin", &[source, Value::int(ty, most)]), most),
        };
        Self { value, most, zeros: 0 }
    }

    /// A sum, product or left shift, whose greatest result would be `most` if it could not wrap.
    fn growing(self, g: &mut Generator, op: BinaryOp, other: Self, most: u128, zeros: u32) -> Self {
        let (top, value) = (all_ones(self.value.ty), g.ir.binary(op, self.value, other.value));
        let holding = [(most <= top.into(), Flags::NUW), (most <= (top / 2).into(), Flags::NSW)];
        let zeros = zeros.min(value.ty.element_bits() - 1);
        Self { value: flagged(g, value, &holding), most: most.min(top.into()) as u64, zeros }
    }

    /// A sum, which is a `disjoint` `or` at times if no bit is set in both.
    pub fn add(self, g: &mut Generator, other: Self) -> Self {
        let (most, zeros) = (u128::from(self.most) + u128::from(other.most), self.zeros.min(other.zeros));
        if other.most >> self.zeros != 0 || g.dice.percent(30) {
            return self.growing(g, Add, other, most, zeros);
        }
        let value = g.ir.binary(Or, self.value, other.value);
        let most = most.min(all_ones(value.ty).into()) as u64;
        Self { value: flagged(g, value, &[(true, Flags::DISJOINT)]), most, zeros }
    }

    pub fn shift_left(self, g: &mut Generator, by: u32) -> Self {
        let amount = Self::constant(self.value.ty, by.into());
        self.growing(g, Shl, amount, u128::from(self.most) << by, self.zeros + by)
    }

    fn shift_right(self, g: &mut Generator, by: u32) -> Self {
        let (op, operand) = g.dice.pick(&[(LShr, by.into()), (LShr, by.into()), (UDiv, 1 << by)]);
        let value = g.ir.with_constant(op, self.value, operand);
        let value = flagged(g, value, &[(self.zeros >= by, Flags::EXACT)]);
        Self { value, most: self.most >> by, zeros: self.zeros.saturating_sub(by) }
    }

    /// What is left of a constant that is no smaller.
    fn taken_from_constant(self, g: &mut Generator) -> Self {
        let top = all_ones(self.value.ty);
        let most = self.most.saturating_add(g.dice.below(3).into()).min(top);
        let value = g.ir.binary(Sub, Value::int(self.value.ty, most), self.value);
        Self {
            value: flagged(g, value, &[(true, Flags::NUW), (most <= top / 2, Flags::NSW)]),
            most,
            zeros: 0,
        }
    }

    /// Truncates it, or extends it with zeros.
    pub fn resize(self, g: &mut Generator, ty: Ty) -> Self {
        let (from, top) = (self.value.ty, all_ones(ty));
        let is_positive = self.most <= all_ones(from) / 2;
        let (op, holding): (_, &[_]) = match () {
            () if ty == from => return self,
            () if ty.bits() < from.bits() => {
                (CastOp::Trunc, &[(self.most <= top, Flags::NUW), (self.most <= top / 2, Flags::NSW)])
            }
            () if is_positive && g.dice.percent(30) => (CastOp::SExt, &[]),
            () => (CastOp::ZExt, &[(is_positive, Flags::NNEG)]),
        };
        let (value, zeros) = (g.ir.cast(op, self.value, ty), self.zeros.min(ty.element_bits() - 1));
        Self { value: flagged(g, value, holding), most: self.most.min(top), zeros }
    }
}

/// An operand or a constant whose bound lies at or near some power of two.
fn any(g: &mut Generator, ty: Ty) -> Bounded {
    let power = 1u64 << g.dice.pick(&[ty.element_bits() - 1, ty.element_bits() / 2, 3, 7]);
    let limit = power - u64::from(g.dice.pick(&[0u32, 1, 1, 5]));
    if g.dice.percent(30) { Bounded::constant(ty, limit) } else { Bounded::operand(g, ty, limit) }
}

/// A few operations, each with flags that hold.
pub fn chain(g: &mut Generator) {
    let ty = g.int_type();
    let limit = g.dice.bits() >> (64 - g.dice.range(1..=ty.element_bits()));
    let mut term = Bounded::operand(g, ty, limit);
    for _ in 0..g.dice.range(2..=4) {
        let (ty, by) = (term.value.ty, g.dice.range(1..=term.value.ty.element_bits() / 2));
        term = match g.dice.below(8) {
            0 | 1 => {
                let other = any(g, ty);
                term.add(g, other)
            }
            2 => {
                let other = any(g, ty);
                term.growing(g, Mul, other, u128::from(term.most) * u128::from(other.most), term.zeros)
            }
            3 | 4 => term.shift_left(g, by),
            5 => term.shift_right(g, by.min(term.zeros.max(1))),
            6 => term.taken_from_constant(g),
            _ => {
                let other = g.dice.pick(&[I8, I16, I32, I64]).times(ty.len);
                if other.bits() == 24 || other.bits() == 48 { term } else { term.resize(g, other) }
            }
        };
    }
    g.offer(term.value);
}
