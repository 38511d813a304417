//! Arithmetic, vectors and terminators.

use wavecheck_ir::{self as ir, BinaryOp, BlockId, CastOp, FloatPredicate, IntPredicate, Op};

use super::{Builder, FLOAT, I1, Spread, Ty, Value, spread_of};

/// An operation on two values that gives another of their type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operation {
    Binary(BinaryOp),
    Intrinsic(&'static str),
}

impl Builder {
    pub fn negate(&mut self, a: Value) -> Value {
        let op = Op::FNeg(self.operand(a));
        self.assign(a.ty, a.spread, op)
    }

    pub fn freeze(&mut self, a: Value) -> Value {
        let op = Op::Freeze(self.operand(a));
        self.assign(a.ty, a.spread, op)
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        let op = Op::Binary { op, lhs: self.operand(a), rhs: self.operand(b) };
        self.assign(a.ty, spread_of(&[a, b]), op)
    }

    /// A binary operation whose second operand is an integer constant.
    pub fn with_constant(&mut self, op: BinaryOp, a: Value, b: u64) -> Value {
        self.binary(op, a, Value::int(a.ty, b))
    }

    pub fn apply(&mut self, operation: Operation, a: Value, b: Value) -> Value {
        match operation {
            Operation::Binary(op) => self.binary(op, a, b),
            Operation::Intrinsic(name) => self.overloaded(name, &[a, b]),
        }
    }

    pub fn compare(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        let op = Op::ICmp { predicate, lhs: self.operand(a), rhs: self.operand(b) };
        self.assign(I1.times(a.ty.len), spread_of(&[a, b]), op)
    }

    pub fn compare_floats(&mut self, predicate: FloatPredicate, a: Value, b: Value) -> Value {
        let op = Op::FCmp { predicate, lhs: self.operand(a), rhs: self.operand(b) };
        self.assign(I1.times(a.ty.len), spread_of(&[a, b]), op)
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        let spread = spread_of(&[condition, a, b]);
        let [condition, if_true, if_false] = [condition, a, b].map(|value| self.operand(value));
        self.assign(a.ty, spread, Op::Select { condition, if_true, if_false })
    }

    /// A cast, or nothing if the value already has the type.
    pub fn cast(&mut self, op: CastOp, a: Value, ty: Ty) -> Value {
        if a.ty == ty {
            return a;
        }
        let op = Op::Cast { op, value: self.operand(a) };
        self.assign(ty, a.spread, op)
    }

    /// The same bits as another type of the same size. A pointer also gets a high bit set, so that
    /// it is never by chance the address of something that each compiler places for itself.
    pub fn reinterpret(&mut self, mut a: Value, ty: Ty) -> Value {
        if a.ty == ty {
            return a;
        }
        if a.ty.is_pointer() {
            a = self.cast(CastOp::PtrToInt, a, a.ty.as_int());
        }
        if !ty.is_pointer() {
            return self.cast(CastOp::BitCast, a, ty);
        }
        let address = self.cast(CastOp::BitCast, a, ty.as_int());
        let address = self.with_constant(BinaryOp::Or, address, 1 << 62);
        self.cast(CastOp::IntToPtr, address, ty)
    }

    /// Truncates or extends integers.
    pub fn resize(&mut self, a: Value, ty: Ty, signed: bool) -> Value {
        let extension = if signed { CastOp::SExt } else { CastOp::ZExt };
        self.cast(if ty.bits() < a.ty.bits() { CastOp::Trunc } else { extension }, a, ty)
    }

    /// Rounds or extends floats.
    pub fn resize_float(&mut self, mut a: Value, ty: Ty) -> Value {
        if a.ty != ty && a.ty.bits() == ty.bits() {
            a = self.cast(CastOp::FPExt, a, FLOAT.times(ty.len));
        }
        self.cast(if ty.bits() < a.ty.bits() { CastOp::FPTrunc } else { CastOp::FPExt }, a, ty)
    }

    pub fn extract(&mut self, vector: Value, index: Value) -> Value {
        let op = Op::ExtractElement { vector: self.operand(vector), index: self.operand(index) };
        self.assign(vector.ty.element(), spread_of(&[vector, index]), op)
    }

    pub fn insert(&mut self, vector: Value, element: Value, index: Value) -> Value {
        let (ty, spread) = (vector.ty, spread_of(&[vector, element, index]));
        let [vector, element, index] = [vector, element, index].map(|value| self.operand(value));
        self.assign(ty, spread, Op::InsertElement { vector, element, index })
    }

    /// Picks two or more elements out of `a` followed by `b`.
    pub fn shuffle(&mut self, a: Value, b: Value, picks: impl IntoIterator<Item = u32>) -> Value {
        let mask = Box::from_iter(picks.into_iter().map(Some));
        let ty = a.ty.times(mask.len() as u32);
        let op = Op::ShuffleVector { lhs: self.operand(a), rhs: self.operand(b), mask };
        self.assign(ty, spread_of(&[a, b]), op)
    }

    /// `len` elements from `first` on, wrapping round at the end.
    pub fn slice(&mut self, vector: Value, first: u32, len: u32) -> Value {
        match len {
            1 => self.extract(vector, Value::i32(first)),
            _ => {
                self.shuffle(vector, Value::poison(vector.ty), (0..len).map(|i| (first + i) % vector.ty.len))
            }
        }
    }

    /// Takes a struct apart.
    pub(super) fn fields(&mut self, aggregate: ir::Value, types: &[Ty], spread: Spread) -> Vec<Value> {
        let field = |(&ty, index)| {
            self.assign(ty, spread, Op::ExtractValue { aggregate, indices: [index][..].into() })
        };
        types.iter().zip(0..).map(field).collect()
    }

    pub fn jump(&mut self, target: BlockId) {
        self.effect(Op::Br(target));
    }

    pub fn branch(&mut self, condition: Value, if_true: BlockId, if_false: BlockId) {
        let condition = self.operand(condition);
        self.effect(Op::CondBr { condition, if_true, if_false });
    }

    pub fn switch(&mut self, selector: Value, default: BlockId, cases: impl Iterator<Item = (u64, BlockId)>) {
        let (ty, value) = (selector.ty.intern(&mut self.module), self.operand(selector));
        let cases =
            cases.map(|(number, target)| (self.module.const_int(ty, number.into()), target)).collect();
        self.effect(Op::Switch { value, default, cases });
    }

    /// Returns these results, as a struct if there are several.
    pub fn ret(&mut self, results: &[Value]) {
        let result = match *results {
            [] => None,
            [only] => Some(self.operand(only)),
            _ => {
                let ty = self.function().ret;
                let nothing = self.module.const_poison(ty).into();
                Some(results.iter().zip(0..).fold(nothing, |aggregate, (&field, index)| {
                    let element = self.operand(field);
                    self.push(Op::InsertValue { aggregate, element, indices: [index][..].into() }, ty).into()
                }))
            }
        };
        self.effect(Op::Ret(result));
    }
}
