//! How a value of any IR type is held, and how it is packed into dwords.

use smallvec::SmallVec;
use wavecheck_ir::{FloatKind, Type, TypeId};

use super::Selector;
use crate::build::{Bool, Builder, Float, Format, Int, ZERO};
use crate::error::{Error, Result};
use crate::mir::{Dword, Tuple};

/// The most parts that one value may have.
const MAX_PARTS: usize = 4096;

/// The scalars of a value in order, those of an aggregate's members one after another.
pub type Value = SmallVec<[Part; 2]>;

/// A scalar of up to 32 bits, or one dword of a wider one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Bool(Bool),
    /// The bits from `shift` up, so that an element of a packed vector needs no register of its own.
    Bits {
        dword: Dword,
        shift: u8,
    },
}

/// A scalar or vector type.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Of one element.
    pub bits: u32,
    pub len: usize,
    pub format: Option<Format>,
}

/// Which narrow elements of a vector share a dword.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// All, as in memory.
    Dense,
    /// All but `i1`s, each of which is 0 or 1 in a dword.
    Registers,
    /// Only those of 16 bits.
    Arguments,
}

/// A scalar or a vector, with its type.
pub struct Elements {
    pub parts: Value,
    pub shape: Shape,
}

/// The result of an operation on one element.
pub enum Element {
    Int(Int),
    Bool(Bool),
}

impl From<Dword> for Part {
    fn from(dword: Dword) -> Self {
        Self::Bits { dword, shift: 0 }
    }
}

impl From<Int> for Element {
    fn from(int: Int) -> Self {
        Self::Int(int)
    }
}

impl From<Float> for Element {
    fn from(float: Float) -> Self {
        Self::Int(float.bits())
    }
}

impl From<Bool> for Element {
    fn from(value: Bool) -> Self {
        Self::Bool(value)
    }
}

/// A value whose parts are whole dwords.
pub fn whole(dwords: &[Dword]) -> Value {
    dwords.iter().map(|&dword| dword.into()).collect()
}

impl Part {
    /// The part at the bottom of a dword.
    pub fn lowered(self, b: &mut Builder) -> Dword {
        match self {
            Self::Bool(value) => b.bit_of(value),
            Self::Bits { dword, shift } => b.funnel(ZERO, dword, shift.into()),
        }
    }

    pub fn truth(self, b: &mut Builder) -> Bool {
        match self {
            Self::Bool(value) => value,
            Self::Bits { .. } => {
                let dword = self.lowered(b);
                b.bool_of(dword)
            }
        }
    }
}

impl Shape {
    pub fn parts_per_element(self) -> usize {
        self.bits.div_ceil(32) as usize
    }

    pub fn parts(self) -> usize {
        self.len * self.parts_per_element()
    }

    /// The bytes that a store writes.
    pub fn bytes(self) -> u64 {
        (u64::from(self.bits) * self.len as u64).div_ceil(8)
    }

    pub fn dwords(self, packing: Packing) -> usize {
        self.parts().div_ceil(self.parts_per_dword(packing))
    }

    fn parts_per_dword(self, packing: Packing) -> usize {
        match (packing, self.bits) {
            (_, 32..) | (Packing::Registers, 1) | (Packing::Arguments, ..16) => 1,
            _ => 32 / self.bits as usize,
        }
    }

    pub fn pack(self, b: &mut Builder, parts: &[Part], packing: Packing) -> Tuple {
        parts.chunks(self.parts_per_dword(packing)).map(|parts| pack_dword(b, parts, self.bits)).collect()
    }

    pub fn unpack(self, dwords: &[Dword], packing: Packing) -> Value {
        let per_dword = self.parts_per_dword(packing);
        let part = |index: usize| Part::Bits {
            dword: dwords.get(index / per_dword).copied().unwrap_or(ZERO),
            shift: ((index % per_dword) as u32 * self.bits) as u8,
        };
        (0..self.parts()).map(part).collect()
    }
}

/// Parts that already lie side by side in one dword move together.
fn pack_dword(b: &mut Builder, parts: &[Part], bits: u32) -> Dword {
    let are_adjacent = |low: &Part, high: &Part| match (*low, *high) {
        (Part::Bits { dword, shift }, high) => high == Part::Bits { dword, shift: shift + bits as u8 },
        _ => false,
    };
    let (mut packed, mut position) = (ZERO, 0);
    for run in parts.chunk_by(are_adjacent) {
        let lowered = run[0].lowered(b);
        packed = if position == 0 { lowered } else { b.append_bits(packed, lowered, position) };
        position += bits * run.len() as u32;
    }
    packed
}

impl Elements {
    pub fn new(shape: Shape) -> Self {
        Self { parts: Value::with_capacity(shape.parts()), shape }
    }

    /// The parts of an element. A scalar stands for every element.
    pub fn at(&self, index: usize) -> &[Part] {
        let count = self.shape.parts_per_element();
        &self.parts[index.min(self.shape.len - 1) * count..][..count]
    }

    pub fn int(&self, b: &mut Builder, index: usize) -> Int {
        Int { dwords: self.at(index).iter().map(|part| part.lowered(b)).collect(), bits: self.shape.bits }
    }

    pub fn pack(&self, b: &mut Builder, packing: Packing) -> Tuple {
        self.shape.pack(b, &self.parts, packing)
    }

    /// Appends an element. Narrow ones are packed as soon as they fill a dword, to save registers.
    pub fn push(&mut self, b: &mut Builder, element: Element) {
        match element {
            Element::Bool(value) => self.parts.push(Part::Bool(value)),
            Element::Int(int) => self.parts.extend(int.dwords.into_iter().map(Part::from)),
        }
        let per_dword = self.shape.parts_per_dword(Packing::Registers);
        if per_dword > 1 && self.parts.len().is_multiple_of(per_dword) {
            let start = self.parts.len() - per_dword;
            let dword = pack_dword(b, &self.parts[start..], self.shape.bits);
            for (part, index) in self.parts[start..].iter_mut().zip(0..) {
                *part = Part::Bits { dword, shift: index * self.shape.bits as u8 };
            }
        }
    }
}

impl Selector<'_> {
    pub(super) fn shape(&self, ty: TypeId) -> Result<Shape> {
        let types = &self.module.types;
        let (bits, format) = match types[types.scalar(ty)] {
            Type::Int(bits) => (bits, None),
            Type::Ptr(space) => (space.pointer_bits(), None),
            Type::Float(FloatKind::Half) => (16, Some(Format::Half)),
            Type::Float(FloatKind::BFloat) => (16, Some(Format::BFloat)),
            Type::Float(FloatKind::Float) => (32, Some(Format::Single)),
            Type::Float(FloatKind::Double) => (64, Some(Format::Double)),
            _ => return Err(self.unsupported_type(ty)),
        };
        let shape = Shape { bits, len: types.vector_len(ty).unwrap_or(1) as usize, format };
        let straddles_dwords = shape.len > 1 && !bits.is_power_of_two() && !bits.is_multiple_of(32);
        if straddles_dwords || shape.parts() > MAX_PARTS { Err(self.unsupported_type(ty)) } else { Ok(shape) }
    }

    /// The scalars and vectors that make up a type, each with its offset in memory.
    pub(super) fn leaves(&self, ty: TypeId) -> Result<SmallVec<[(Shape, u64); 2]>> {
        let types = &self.module.types;
        let mut leaves = SmallVec::new();
        let (mut pending, mut budget): (SmallVec<[_; 2]>, _) = (smallvec::smallvec![(ty, 0)], MAX_PARTS);
        while let Some((member, offset)) = pending.pop() {
            let mut spend = |count: u64| {
                budget = budget.checked_sub(count as usize).ok_or_else(|| self.unsupported_type(ty))?;
                Ok::<_, Error>(())
            };
            match &types[member] {
                Type::Void | Type::Token | Type::Metadata => {}
                Type::Struct(body) => {
                    spend(body.fields.len() as u64)?;
                    let fields = body.fields.iter().zip(types.field_offsets(member));
                    pending.extend(fields.rev().map(|(&field, start)| (field, offset + start)));
                }
                &Type::Array { len, element } => {
                    spend(len)?;
                    let stride = types.alloc_size(element).min(u32::MAX.into());
                    pending.extend((0..len).rev().map(|index| (element, offset + index * stride)));
                }
                _ => {
                    let shape = self.shape(member)?;
                    spend(shape.parts() as u64 - 1)?;
                    leaves.push((shape, offset));
                }
            }
        }
        Ok(leaves)
    }

    pub(super) fn part_count(&self, ty: TypeId) -> Result<usize> {
        Ok(self.leaves(ty)?.iter().map(|(shape, _)| shape.parts()).sum())
    }

    pub(super) fn dword_count(&self, ty: TypeId, packing: Packing) -> Result<usize> {
        Ok(self.leaves(ty)?.iter().map(|(shape, _)| shape.dwords(packing)).sum())
    }

    /// Packs a value, starting a new dword for each of its leaves.
    pub(super) fn pack(&mut self, mut parts: &[Part], ty: TypeId, packing: Packing) -> Result<Tuple> {
        let mut dwords = Tuple::new();
        for (shape, _) in self.leaves(ty)? {
            let own = parts.split_off(..shape.parts()).unwrap_or_default();
            dwords.extend(shape.pack(&mut self.b, own, packing));
        }
        Ok(dwords)
    }

    pub(super) fn unpack(&self, mut dwords: &[Dword], ty: TypeId, packing: Packing) -> Result<Value> {
        let mut value = Value::new();
        for (shape, _) in self.leaves(ty)? {
            let own = dwords.split_off(..shape.dwords(packing).min(dwords.len())).unwrap_or_default();
            value.extend(shape.unpack(own, packing));
        }
        Ok(value)
    }

    fn unsupported_type(&self, ty: TypeId) -> Error {
        Error::unsupported(format!("values of type {}", self.module.display_type(ty)))
    }
}
