//! Elements of vectors and members of aggregates. With constant indices these take no instruction.

use std::ops::Range;

use wavecheck_ir::{self as ir, IntPredicate};

use super::Selector;
use super::value::{Elements, Packing, Value, whole};
use crate::build::{Sign, WordOp, ZERO};
use crate::error::Result;
use crate::mir::{Dword, Tuple};

impl Selector<'_> {
    pub(super) fn extract_element(&mut self, vector: ir::Value, index: ir::Value) -> Result<Value> {
        let (vector, index, b) = (self.elements(vector)?, self.index(index)?, &mut self.b);
        if let Dword::Const(index) = index {
            return Ok(vector.at(index as usize).into());
        }
        // First the dwords that hold the element are chosen, and then its bits within them.
        let bits = vector.shape.bits;
        let (dwords, count) = (vector.pack(b, Packing::Dense), vector.shape.parts_per_element());
        let per_dword = (32 / bits).max(1);
        let group = b.word_by(WordOp::LShr, index, per_dword.ilog2());
        let mut chosen = Tuple::from_slice(&dwords[..count]);
        for (candidate, number) in dwords.chunks(count).zip(0..).skip(1) {
            let is_chosen = b.compare_words(IntPredicate::Eq, group, Dword::Const(number));
            chosen = b.select(is_chosen, candidate, &chosen);
        }
        let within = b.word_by(WordOp::And, index, per_dword - 1);
        let shift = b.word_by(WordOp::Mul, within, bits);
        chosen[0] = b.word(WordOp::LShr, chosen[0], shift);
        Ok(whole(&chosen))
    }

    pub(super) fn insert_element(
        &mut self,
        vector: ir::Value,
        element: ir::Value,
        index: ir::Value,
    ) -> Result<Value> {
        let (mut vector, element, index) =
            (self.elements(vector)?, self.elements(element)?, self.index(index)?);
        if let Dword::Const(index) = index {
            let count = element.parts.len();
            if let Some(parts) = vector.parts.chunks_mut(count).nth(index as usize) {
                parts.copy_from_slice(&element.parts);
            }
            return Ok(vector.parts);
        }
        let b = &mut self.b;
        let (new, mut result) = (element.int(b, 0), Elements::new(vector.shape));
        for position in 0..vector.shape.len {
            let old = vector.int(b, position);
            let is_chosen = b.compare_words(IntPredicate::Eq, index, Dword::Const(position as u32));
            let chosen = b.select_int(is_chosen, &new, &old);
            result.push(b, chosen.into());
        }
        Ok(result.parts)
    }

    /// An index that is out of range gives poison, so its low dword is enough.
    fn index(&mut self, index: ir::Value) -> Result<Dword> {
        let index = self.int(index)?;
        Ok(self.b.resize(&index, Sign::Unsigned, 32).low())
    }

    pub(super) fn shuffle(&mut self, lhs: ir::Value, rhs: ir::Value, mask: &[Option<u32>]) -> Result<Value> {
        let (lhs, rhs) = (self.elements(lhs)?, self.elements(rhs)?);
        let mut value = Value::new();
        for index in mask {
            match index.map(|index| index as usize) {
                Some(index) if index < lhs.shape.len => value.extend_from_slice(lhs.at(index)),
                Some(index) => value.extend_from_slice(rhs.at(index - lhs.shape.len)),
                None => value.extend(lhs.at(0).iter().map(|_| ZERO.into())),
            }
        }
        Ok(value)
    }

    pub(super) fn extract_value(&mut self, aggregate: ir::Value, indices: &[u32]) -> Result<Value> {
        let parts = self.member_parts(aggregate, indices)?;
        Ok(self.value(aggregate)?[parts].into())
    }

    pub(super) fn insert_value(
        &mut self,
        aggregate: ir::Value,
        member: ir::Value,
        indices: &[u32],
    ) -> Result<Value> {
        let mut value = self.value(aggregate)?;
        value[self.member_parts(aggregate, indices)?].copy_from_slice(&self.value(member)?);
        Ok(value)
    }

    fn member_parts(&self, aggregate: ir::Value, indices: &[u32]) -> Result<Range<usize>> {
        let (mut ty, mut start) = (self.type_of(aggregate), 0);
        for &index in indices {
            let member = |index: u32| self.module.types.member(ty, index.into()).unwrap_or(ir::TypeId::VOID);
            start += (0..index).map(|earlier| self.part_count(member(earlier))).sum::<Result<usize>>()?;
            ty = member(index);
        }
        Ok(start..start + self.part_count(ty)?)
    }
}
