//! Allocates slots and emits ops, folding those whose operands are constant.

use smallvec::SmallVec;
use wavecheck_ir::TypeId;

use super::{Lowered, Lowerer, Slots, unsupported};
use crate::code::{Compute, Move, Op, Piece, Query, Rule, Slot};
use crate::scalar::{Flags, Function, MAX_OPERANDS, Operation, int};
use crate::value::{Scalar, Value};

impl Lowerer<'_> {
    pub(super) fn emit(&mut self, op: Op) {
        self.code.ops.push(op);
        self.code.lines.push(self.line);
    }

    /// Rows that belong to no function.
    pub(super) fn shared_slot(&mut self, ty: Scalar) -> Slot {
        self.code.rows += ty.rows();
        Slot { row: self.code.rows - ty.rows(), ty }
    }

    pub(super) fn fresh(&mut self, ty: Scalar) -> Slot {
        let slot = self.shared_slot(ty);
        self.scope.rows.extend(slot.rows());
        slot
    }

    pub(super) fn fresh_value(&mut self, ty: TypeId) -> Lowered<Slots> {
        Ok(self.leaves(ty)?.iter().map(|&(scalar, _)| self.fresh(scalar)).collect())
    }

    pub(super) fn constant(&mut self, ty: Scalar, value: Value) -> Slot {
        let value = value.truncated(ty);
        if let Some(&slot) = self.constant_slots.get(&(ty, value)) {
            return slot;
        }
        let slot = self.shared_slot(ty);
        self.constant_slots.insert((ty, value), slot);
        self.constant_at.resize(slot.row as usize, None);
        self.constant_at.push(Some(self.code.constants.len() as u32));
        self.code.constants.push((slot, value));
        slot
    }

    pub(super) fn number(&mut self, ty: Scalar, number: impl Into<i128>) -> Slot {
        self.constant(ty, Value::exact(number.into() as u128))
    }

    /// A value with `value` in every scalar.
    pub(super) fn filled(&mut self, ty: TypeId, value: Value) -> Lowered<Slots> {
        Ok(self.leaves(ty)?.iter().map(|&(scalar, _)| self.constant(scalar, value)).collect())
    }

    /// The value of a constant.
    pub(super) fn known(&self, slot: Slot) -> Option<Value> {
        let index = (*self.constant_at.get(slot.row as usize)?)?;
        Some(self.code.constants[index as usize].1.truncated(slot.ty))
    }

    pub(super) fn known_bits(&self, slot: Slot) -> Option<u128> {
        self.known(slot).filter(|value| value.is_exact()).map(|value| value.bits)
    }

    pub(super) fn compute(
        &mut self,
        function: Function,
        flags: Flags,
        ty: Scalar,
        operands: &[Slot],
    ) -> Slot {
        let flags = if ty.format().is_some() { flags | self.mode_changes } else { flags };
        let operation = Operation::new(function, flags, ty, operands.iter().map(|operand| operand.ty));
        if operands.iter().all(|&operand| self.known(operand).is_some()) {
            let values: SmallVec<[Value; MAX_OPERANDS]> =
                operands.iter().filter_map(|&o| self.known(o)).collect();
            return self.constant(ty, operation.apply(&values));
        }
        let result = self.fresh(ty);
        let operands = std::array::from_fn(|index| operands.get(index).unwrap_or(&operands[0]).row);
        self.emit(Op::Compute(Compute::new(operation, result.row, operands)));
        result
    }

    /// A function without flags, whose result has the type of its last operand.
    pub(super) fn plain<const N: usize>(&mut self, function: Function, operands: [Slot; N]) -> Slot {
        self.compute(function, Flags::empty(), operands[N - 1].ty, &operands)
    }

    pub(super) fn compare(&mut self, outcomes: Flags, a: Slot, b: impl Into<i128>) -> Slot {
        let b = self.number(a.ty, b);
        self.compute(int::COMPARE, outcomes, Scalar::BOOL, &[a, b])
    }

    /// Truncates or zero-extends.
    pub(super) fn resize(&mut self, slot: Slot, ty: Scalar) -> Slot {
        let (from, to) = (slot.ty.bits(), ty.bits());
        if from == to || (from > to && to.is_multiple_of(32)) {
            slot.cast(ty)
        } else {
            self.compute(int::RESIZE, Flags::empty(), ty, &[slot])
        }
    }

    pub(super) fn poison_unless(&mut self, condition: Slot, value: Slot) -> Slot {
        let poison = self.constant(value.ty, Value::POISON);
        self.plain(int::SELECT, [condition, value, poison])
    }

    pub(super) fn require(&mut self, value: Slot, rule: Rule, violation: &'static str) {
        if self.known_bits(value).is_none_or(|bits| rule == Rule::True && bits == 0) {
            self.emit(Op::Require { value, rule, violation });
        }
    }

    pub(super) fn require_uniform(&mut self, values: &[Slot], violation: &'static str) {
        values.iter().for_each(|&value| self.require(value, Rule::Uniform, violation));
    }

    pub(super) fn undefined_behaviour(&mut self, violation: &'static str) {
        let never = self.number(Scalar::BOOL, 0);
        self.require(never, Rule::True, violation);
    }

    pub(super) fn query(&mut self, query: Query) -> Slot {
        let result = self.fresh(Scalar::I32);
        self.emit(Op::Query { result, query });
        result
    }

    pub(super) fn copy_row(&mut self, to: u32, from: u32) {
        self.emit(Op::Copy(Move { to, from }));
    }

    /// Overwrites a slot in the active lanes.
    pub(super) fn assign(&mut self, to: Slot, from: Slot) {
        to.rows().zip(from.rows()).for_each(|(to, from)| self.copy_row(to, from));
    }

    pub(super) fn copy_of(&mut self, value: Slot) -> Slot {
        let copy = self.fresh(value.ty);
        self.assign(copy, value);
        copy
    }

    /// Joins the bits of `sources`, lowest first, and cuts them into `types`. Bits past their end are
    /// zero.
    pub(super) fn repack(&mut self, sources: &[Slot], types: impl IntoIterator<Item = Scalar>) -> Slots {
        let (mut sources, mut used) = (sources, 0);
        let mut cut = |this: &mut Self, ty: Scalar| {
            let mut parts = SmallVec::<[(Slot, u32, u32); 4]>::new();
            let mut missing = ty.bits();
            while let Some(&source) = sources.first().filter(|_| missing > 0) {
                let length = missing.min(source.ty.bits() - used);
                parts.push((source, used, length));
                (missing, used) = (missing - length, used + length);
                if used == source.ty.bits() {
                    (sources, used) = (&sources[1..], 0);
                }
            }
            this.join(ty, &parts)
        };
        types.into_iter().map(|ty| cut(self, ty)).collect()
    }

    /// The dwords of a value as it lies in registers.
    pub(super) fn dwords(&mut self, value: &[Slot]) -> Slots {
        self.repack(value, std::iter::repeat_n(Scalar::I32, total_bits(value).div_ceil(32) as usize))
    }

    /// A scalar as it is, or a short vector as one integer.
    pub(super) fn packed(&mut self, value: &[Slot]) -> Lowered<Slot> {
        match (value, total_bits(value)) {
            (&[scalar], _) => Ok(scalar),
            (_, bits @ 1..=128) => Ok(self.repack(value, [Scalar::Int(bits as u8)])[0]),
            _ => unsupported("an intrinsic's operand of over 128 bits"),
        }
    }

    /// `bitcast`.
    pub(super) fn reinterpret(&mut self, value: &[Slot], ty: TypeId) -> Lowered<Slots> {
        let leaves = self.leaves(ty)?;
        Ok(self.repack(value, leaves.iter().map(|&(scalar, _)| scalar)))
    }

    /// A scalar made of parts of others, each given by its first bit and its length.
    pub(super) fn join(&mut self, ty: Scalar, parts: &[(Slot, u32, u32)]) -> Slot {
        let fold = |(value, at): (Value, u32), &(slot, from, length): &(Slot, u32, u32)| {
            Some((value.with_field(at, self.known(slot)?.field(from, length)), at + length))
        };
        if let Some((value, _)) = parts.iter().try_fold((Value::default(), 0), fold) {
            return self.constant(ty, value);
        }
        if let &[(slot, from, length)] = parts
            && length == ty.bits()
            && (length == slot.ty.bits() || (from | length).is_multiple_of(32))
        {
            return Slot { row: slot.row + from / 32, ty };
        }
        let (mut pieces, mut at) = (Vec::with_capacity(parts.len()), 0);
        for &(slot, mut from, length) in parts {
            let end = from + length;
            while from < end {
                let length = (end - from).min(32 - from % 32).min(32 - at % 32);
                pieces.push(Piece { row: slot.row + from / 32, from: from % 32, length, at });
                (from, at) = (from + length, at + length);
            }
        }
        let result = self.fresh(ty);
        self.emit(Op::Gather { result, pieces: pieces.into() });
        result
    }
}

pub(super) fn total_bits(value: &[Slot]) -> u32 {
    value.iter().map(|slot| slot.ty.bits()).sum()
}
