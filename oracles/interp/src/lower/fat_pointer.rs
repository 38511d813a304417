//! Buffer fat pointers (address space 7). Each is two scalars, an offset and a buffer resource, and an access
//! through one is a raw buffer access (AMDGPUUsage, "Address Spaces").

use smallvec::smallvec;
use wavecheck_ir::{self as ir, AddrSpace, CastOp, TypeId};

use super::buffer::{BufferOperands, piece_types};
use super::emit::total_bits;
use super::memory::Place;
use super::{Lowered, Lowerer, Slots, unsupported};
use crate::code::{BufferKind, Slot};
use crate::scalar::{Flags, int};
use crate::value::{Scalar, Space};

pub(super) const RESOURCE: Scalar = Scalar::Pointer(Space::Resource);
/// Its scalars, each with its offset in bits.
pub(super) const PARTS: [(Scalar, u64); 2] = [(Scalar::I32, 0), (RESOURCE, 32)];

impl Lowerer<'_> {
    pub(super) fn is_fat_pointer(&self, ty: TypeId) -> bool {
        self.module[ty] == ir::Type::Ptr(AddrSpace::BUFFER_FAT_POINTER)
    }

    /// An operation without effects that makes or compares fat pointers. `None` if it is another.
    pub(super) fn fat_pointer_op(&mut self, op: &ir::Op, ty: TypeId) -> Lowered<Option<Slots>> {
        Ok(Some(match *op {
            ir::Op::Cast { op: CastOp::AddrSpaceCast, value } if self.is_fat_pointer(ty) => {
                match self.value(value)?[..] {
                    [resource @ Slot { ty: RESOURCE, .. }] => {
                        smallvec![self.number(Scalar::I32, 0), resource]
                    }
                    _ => return unsupported("this `addrspacecast` to a fat pointer"),
                }
            }
            ir::Op::Cast { value, .. } if self.is_fat_pointer(self.type_of(value)) => {
                return unsupported("a cast of a fat pointer");
            }
            ir::Op::GetElementPtr { source, base, ref indices }
                if self.is_fat_pointer(self.module.types.scalar(ty)) =>
            {
                let bases = self.value(base)?;
                let offsets = bases.iter().copied().step_by(2).collect();
                let offsets = self.step_through(source, offsets, indices, ir::Flags::empty())?;
                // One base may serve a whole vector of indices.
                let resources = bases[1..].iter().copied().step_by(2).cycle();
                offsets.into_iter().zip(resources).flat_map(<[Slot; 2]>::from).collect()
            }
            ir::Op::ICmp { predicate, lhs, rhs } if self.is_fat_pointer(self.type_of(lhs)) => {
                let (outcome, join) = match predicate {
                    ir::IntPredicate::Eq => (Flags::EQUAL, int::AND),
                    ir::IntPredicate::Ne => (Flags::UNEQUAL, int::OR),
                    _ => return unsupported("an ordering of fat pointers"),
                };
                let (a, b) = (self.value(lhs)?, self.value(rhs)?);
                let parts =
                    [0, 1].map(|it| self.compute(int::COMPARE, outcome, Scalar::BOOL, &[a[it], b[it]]));
                smallvec![self.plain(join, parts)]
            }
            _ => return Ok(None),
        }))
    }

    /// Where a piece of an access lies, `offset` bytes past a fat pointer.
    pub(super) fn fat_place(&mut self, pointer: &[Slot], align: u64, offset: u32, ty: Scalar) -> Place {
        let scalar_offset = self.number(Scalar::I32, 0);
        let operands = BufferOperands {
            descriptor: pointer[1],
            index: None,
            offset: pointer[0],
            scalar_offset,
            kind: BufferKind::Plain,
        };
        Place { align: if offset == 0 { align } else { 1 }, ..self.buffer_place(operands, offset, ty) }
    }

    /// Where an element of a masked access lies: through its own fat pointer, or in a row behind the only one.
    pub(super) fn masked_fat_place(
        &mut self,
        pointers: &[Slot],
        index: usize,
        guard: Slot,
        ty: Scalar,
    ) -> Place {
        let (pointer, skip) = match pointers.chunks(2).nth(index).filter(|_| pointers.len() > 2) {
            Some(own) => (own, 0),
            None => (pointers, index * ty.bytes()),
        };
        // The offset of an element that is masked off may be poison.
        let zero = self.number(Scalar::I32, 0);
        let offset = self.plain(int::SELECT, [guard, pointer[0], zero]);
        let place = self.fat_place(&[offset, pointer[1]], 1, skip as u32, ty);
        Place { guard: place.guard.map(|in_range| self.plain(int::AND, [guard, in_range])), ..place }
    }

    pub(super) fn load_fat(&mut self, pointer: &[Slot], align: u64, ty: TypeId) -> Lowered<Slots> {
        let mut value = Slots::new();
        for (scalar, start) in self.byte_leaves(ty)? {
            let mut pieces = Slots::new();
            for (offset, piece) in (start..).step_by(4).zip(piece_types(scalar.bits())) {
                let place = self.fat_place(pointer, align, offset, piece);
                pieces.push(self.load_scalar(place, piece));
            }
            value.extend(self.repack(&pieces, [scalar]));
        }
        Ok(value)
    }

    pub(super) fn store_fat(
        &mut self,
        pointer: &[Slot],
        align: u64,
        ty: TypeId,
        value: &[Slot],
    ) -> Lowered<()> {
        for (&scalar, (_, start)) in value.iter().zip(self.byte_leaves(ty)?) {
            let bits = self.register_bits(scalar);
            // A float keeps what is known of its bound only while it stays whole.
            let pieces = if bits.ty.bits() <= 32 {
                smallvec![bits]
            } else {
                self.repack(&[bits], piece_types(total_bits(&[bits])))
            };
            for (offset, piece) in (start..).step_by(4).zip(pieces) {
                let place = self.fat_place(pointer, align, offset, piece.ty);
                self.store_scalar(place, piece);
            }
        }
        Ok(())
    }

    /// Each scalar of a type, with its offset in bytes.
    fn byte_leaves(&self, ty: TypeId) -> Lowered<Vec<(Scalar, u32)>> {
        let leaves = self.leaves(ty)?;
        if leaves.iter().any(|(scalar, _)| !scalar.is_whole_bytes()) {
            return unsupported(format!("`{}` behind a fat pointer", self.module.display_type(ty)));
        }
        Ok(leaves.into_iter().map(|(scalar, bits)| (scalar, bits as u32 / 8)).collect())
    }
}
