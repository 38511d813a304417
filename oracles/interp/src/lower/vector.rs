//! Instructions that rearrange vectors and aggregates.

use std::ops::Range;

use smallvec::smallvec;
use wavecheck_ir::{self as ir, Type, TypeId};

use super::{Lowered, Lowerer, Slots, unsupported};
use crate::code::Slot;
use crate::scalar::{Flags, int};
use crate::value::{Scalar, Value};

impl Lowerer<'_> {
    pub(super) fn rearrange(&mut self, op: &ir::Op) -> Lowered<Slots> {
        Ok(match *op {
            ir::Op::ExtractElement { vector, index } => {
                let (elements, index) = (self.value(vector)?, self.scalar(index)?);
                smallvec![self.extract_element(&elements, index)]
            }
            ir::Op::InsertElement { vector, element, index } => {
                let (elements, element, index) =
                    (self.value(vector)?, self.scalar(element)?, self.scalar(index)?);
                self.insert_element(elements, element, index)
            }
            ir::Op::ShuffleVector { lhs, rhs, ref mask } => {
                let both = [self.value(lhs)?, self.value(rhs)?].concat();
                let mut pick = |index: Option<u32>| match index.and_then(|index| both.get(index as usize)) {
                    Some(&element) => element,
                    None => self.constant(both[0].ty, Value::POISON),
                };
                mask.iter().map(|&index| pick(index)).collect()
            }
            ir::Op::ExtractValue { aggregate, ref indices } => {
                self.value(aggregate)?[self.member_range(self.type_of(aggregate), indices)?].into()
            }
            ir::Op::InsertValue { aggregate, element, ref indices } => {
                let mut slots = self.value(aggregate)?;
                slots[self.member_range(self.type_of(aggregate), indices)?]
                    .copy_from_slice(&self.value(element)?);
                slots
            }
            _ => return unsupported(format!("`{}` in a constant", op.opcode())),
        })
    }

    fn extract_element(&mut self, elements: &[Slot], index: Slot) -> Slot {
        if let Some(&element) = self.position(index).and_then(|index| elements.get(index)) {
            return element;
        }
        let (index, past_end) = (self.widen_index(index), self.constant(elements[0].ty, Value::POISON));
        (0u32..).zip(elements).fold(past_end, |others, (position, &element)| {
            let is_here = self.compare(Flags::EQUAL, index, position);
            self.plain(int::SELECT, [is_here, element, others])
        })
    }

    fn insert_element(&mut self, mut elements: Slots, element: Slot, index: Slot) -> Slots {
        if let Some(place) = self.position(index).and_then(|index| elements.get_mut(index)) {
            *place = element;
            return elements;
        }
        // An index that is past the end poisons every element.
        let index = self.widen_index(index);
        let index = self.restrict(&[index], &[[0, elements.len() as i128]])[0];
        for (position, place) in (0u32..).zip(&mut elements) {
            let is_here = self.compare(Flags::EQUAL, index, position);
            *place = self.plain(int::SELECT, [is_here, element, *place]);
        }
        elements
    }

    fn position(&self, index: Slot) -> Option<usize> {
        self.known_bits(index)?.try_into().ok()
    }

    fn widen_index(&mut self, index: Slot) -> Slot {
        if index.ty.bits() < 32 { self.resize(index, Scalar::I32) } else { index }
    }

    /// Which of an aggregate's scalars make up a member.
    pub(super) fn member_range(&self, mut ty: TypeId, indices: &[u32]) -> Lowered<Range<usize>> {
        let mut start = 0;
        for &index in indices {
            let index = index as usize;
            (ty, start) = match &self.module[ty] {
                Type::Struct(body) => {
                    let earlier = body.fields[..index].iter().map(|&field| Ok(self.leaves(field)?.len()));
                    (body.fields[index], start + earlier.sum::<Lowered<usize>>()?)
                }
                &Type::Array { element, .. } => (element, start + index * self.leaves(element)?.len()),
                _ => return unsupported("an index into a scalar"),
            };
        }
        Ok(start..start + self.leaves(ty)?.len())
    }
}
