//! Flattens IR types into scalars.

use smallvec::SmallVec;
use wavecheck_ir::{AddrSpace, FloatKind, Type, TypeId};

use super::{Lowered, Lowerer, fat_pointer, unsupported};
use crate::format::Format;
use crate::value::{Scalar, Space};

/// The most scalars that one value may have.
const MAX_SCALARS: usize = 4096;

/// Each scalar of a type, with its offset in bits.
pub(super) type Leaves = SmallVec<[(Scalar, u64); 4]>;

impl Lowerer<'_> {
    /// The type of a scalar, or of a vector's elements.
    pub(super) fn element_type(&self, ty: TypeId) -> Lowered<Scalar> {
        Ok(match self.module[self.module.types.scalar(ty)] {
            Type::Int(bits @ ..=128) => Scalar::Int(bits as u8),
            Type::Float(FloatKind::Half) => Scalar::Float(Format::Half),
            Type::Float(FloatKind::BFloat) => Scalar::Float(Format::BFloat),
            Type::Float(FloatKind::Float) => Scalar::Float(Format::Single),
            Type::Float(FloatKind::Double) => Scalar::Float(Format::Double),
            Type::Ptr(AddrSpace::FLAT) => Scalar::Pointer(Space::Flat),
            Type::Ptr(AddrSpace::GLOBAL | AddrSpace::CONSTANT) => Scalar::Pointer(Space::Global),
            Type::Ptr(AddrSpace::CONSTANT_32BIT) if !self.has_high_address_bits() => {
                Scalar::Pointer(Space::Constant32)
            }
            Type::Ptr(AddrSpace::LOCAL) => Scalar::Pointer(Space::Local),
            Type::Ptr(AddrSpace::PRIVATE) => Scalar::Pointer(Space::Private),
            Type::Ptr(AddrSpace::BUFFER_RESOURCE) => Scalar::Pointer(Space::Resource),
            _ => return unsupported(format!("the type `{}`", self.module.display_type(ty))),
        })
    }

    /// Whether a function extends 32-bit pointers by other bits than zeros.
    fn has_high_address_bits(&self) -> bool {
        self.scope.function.attrs.int("amdgpu-32bit-address-high-bits").is_some_and(|bits| bits != 0)
    }

    pub(super) fn leaves(&self, ty: TypeId) -> Lowered<Leaves> {
        let mut leaves = Leaves::new();
        self.add_leaves(ty, 0, &mut leaves)?;
        Ok(leaves)
    }

    /// Where a member of a struct, array or vector starts, in bits.
    pub(super) fn member_offset(&self, ty: TypeId, index: u64) -> u64 {
        let types = &self.module.types;
        match types[ty] {
            Type::Vector { element, .. } => types.bits(element).saturating_mul(index),
            Type::Array { element, .. } => types.alloc_size(element).saturating_mul(index).saturating_mul(8),
            _ => types.field_offsets(ty)[index as usize].saturating_mul(8),
        }
    }

    fn add_leaves(&self, ty: TypeId, offset: u64, leaves: &mut Leaves) -> Lowered<()> {
        let types = &self.module.types;
        let Some(count) = types.member_count(ty) else {
            if self.is_fat_pointer(ty) {
                leaves.extend(fat_pointer::PARTS.map(|(part, start)| (part, offset + start)));
            } else if !matches!(types[ty], Type::Void | Type::Metadata | Type::Token) {
                leaves.push((self.element_type(ty)?, offset));
            }
            return Ok(());
        };
        let members = (0..count).take_while(|_| types.bits(ty) != 0);
        for (index, member) in members.filter_map(|index| Some((index, types.member(ty, index)?))) {
            self.add_leaves(member, offset.saturating_add(self.member_offset(ty, index)), leaves)?;
            if leaves.len() > MAX_SCALARS {
                return unsupported(format!("a value of over {MAX_SCALARS} scalars"));
            }
        }
        Ok(())
    }
}
