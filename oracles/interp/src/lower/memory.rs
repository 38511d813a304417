//! Addresses, loads, stores and atomics.

use smallvec::{SmallVec, smallvec};
use wavecheck_ir::{self as ir, InstId, RmwOp, Type, TypeId};

use super::intrinsic::{Found, Site};
use super::{Lowered, Lowerer, Slots, unsupported};
use crate::code::{Access, Atomic, Family, Location, Op, Slot};
use crate::scalar::{Flags, Function, Operation, float, int, pointer};
use crate::value::{Scalar, Space, signed};

/// What an atomic does to the old value.
pub(super) struct Update(pub Function, pub Flags, pub Family);

impl Update {
    pub const COMPARE_EXCHANGE: Self =
        Self(int::COMPARE_EXCHANGE, Flags::empty(), Family::Repeated("cmpxchg"));

    pub fn of(op: RmwOp) -> Self {
        use Family::{Commuting, FloatSum, Repeated};
        // Whether memory flushes denormals depends on the target and the address space.
        let (none, flush) = (Flags::empty(), Flags::FLUSH);
        let name = op.keyword();
        match op {
            RmwOp::Xchg => Self(int::EXCHANGE, none, Repeated(name)),
            RmwOp::Add => Self(int::ADD, none, Commuting("add")),
            RmwOp::Sub => Self(int::SUB, none, Commuting("add")),
            RmwOp::And => Self(int::AND, none, Commuting(name)),
            RmwOp::Nand => Self(int::NAND, none, Repeated(name)),
            RmwOp::Or => Self(int::OR, none, Commuting(name)),
            RmwOp::Xor => Self(int::XOR, none, Commuting(name)),
            RmwOp::Max => Self(int::MAX, Flags::SIGNED, Commuting(name)),
            RmwOp::Min => Self(int::MIN, Flags::SIGNED, Commuting(name)),
            RmwOp::UMax => Self(int::MAX, none, Commuting(name)),
            RmwOp::UMin => Self(int::MIN, none, Commuting(name)),
            RmwOp::FAdd => Self(float::ADD, flush, FloatSum),
            RmwOp::FSub => Self(float::SUB, flush, FloatSum),
            RmwOp::FMax => Self(float::MAXNUM, flush, Commuting(name)),
            RmwOp::FMin => Self(float::MINNUM, flush, Commuting(name)),
            RmwOp::FMaximum => Self(float::MAXIMUM, flush, Commuting(name)),
            RmwOp::FMinimum => Self(float::MINIMUM, flush, Commuting(name)),
            RmwOp::UIncWrap => Self(int::INCREMENT, none, Repeated(name)),
            RmwOp::UDecWrap => Self(int::DECREMENT, none, Repeated(name)),
            RmwOp::USubCond => Self(int::SUB_IF_POSSIBLE, none, Repeated(name)),
            RmwOp::USubSat => Self(int::SUB_SATURATING, none, Commuting(name)),
        }
    }
}

/// Where an access goes, before its size is known.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub pointer: Slot,
    pub align: u64,
    pub guard: Option<Slot>,
}

impl Place {
    pub fn new(pointer: Slot, align: u64) -> Lowered<Self> {
        match pointer.ty {
            Scalar::Pointer(space) if space != Space::Resource => Ok(Self { pointer, align, guard: None }),
            _ => unsupported("an access through something other than a plain pointer"),
        }
    }

    fn sized(self, size: usize) -> Location {
        Location { pointer: self.pointer, size, align: self.align.max(1), guard: self.guard }
    }
}

impl Lowerer<'_> {
    pub(super) fn memory_instruction(&mut self, id: InstId) -> Lowered<Slots> {
        let inst = &self.scope.function[id];
        // Through a fat pointer, only an atomic is one access.
        let place = |this: &mut Self, pointer, align, ty| match this.value(pointer)?[..] {
            [pointer] => Place::new(pointer, align),
            ref fat => {
                Ok(this.fat_place(fat, align, 0, Scalar::Int(this.module.types.bits(ty).min(128) as u8)))
            }
        };
        match inst.op {
            ir::Op::Load { ptr, align, atomic: None } if self.is_fat_pointer(self.type_of(ptr)) => {
                let pointer = self.value(ptr)?;
                self.load_fat(&pointer, align, inst.ty)
            }
            ir::Op::Store { value, ptr, align, atomic: None } if self.is_fat_pointer(self.type_of(ptr)) => {
                let (pointer, slots) = (self.value(ptr)?, self.value(value)?);
                self.store_fat(&pointer, align, self.type_of(value), &slots).map(|()| Slots::new())
            }
            ir::Op::Alloca { allocated, count, .. } => {
                let count = match count {
                    Some(count) => self.scalar(count)?,
                    None => self.number(Scalar::I32, 1),
                };
                let pointer = self.alloca(allocated, count);
                let ty = self.element_type(inst.ty)?;
                Ok(smallvec![if ty == pointer.ty {
                    pointer
                } else {
                    self.compute(pointer::CAST, Flags::empty(), ty, &[pointer])
                }])
            }
            ir::Op::Load { ptr, align, atomic: None } => {
                let place = place(self, ptr, align, inst.ty)?;
                self.load(place, inst.ty)
            }
            ir::Op::Store { value, ptr, align, atomic: None } => {
                let (place, slots) = (place(self, ptr, align, self.type_of(value))?, self.value(value)?);
                if inst.flags.contains(ir::Flags::VOLATILE) {
                    self.code.volatile_lines.insert(inst.line);
                }
                self.store(place, self.type_of(value), &slots).map(|()| Slots::new())
            }
            ir::Op::Load { ptr, align, .. } => {
                let (place, old) = (place(self, ptr, align, inst.ty)?, self.fresh_value(inst.ty)?);
                self.atomic(id, place, None, &[old])
            }
            ir::Op::Store { value, ptr, align, .. } => {
                let (place, value) = (place(self, ptr, align, self.type_of(value))?, self.value(value)?);
                self.atomic(id, place, Some(&Update::of(RmwOp::Xchg)), &[value]).map(|_| Slots::new())
            }
            ir::Op::AtomicRmw { op, ptr, value, align, .. } => {
                let (place, value) = (place(self, ptr, align, self.type_of(value))?, self.value(value)?);
                self.atomic(id, place, Some(&Update::of(op)), &[value])
            }
            ir::Op::CmpXchg { ptr, expected, new, align, .. } => {
                let (place, operands) =
                    (place(self, ptr, align, self.type_of(new))?, [self.value(new)?, self.value(expected)?]);
                let old = self.atomic(id, place, Some(&Update::COMPARE_EXCHANGE), &operands)?[0];
                Ok(smallvec![
                    old,
                    self.compute(int::COMPARE, Flags::EQUAL, Scalar::BOOL, &[old, operands[1][0]])
                ])
            }
            _ => {
                self.emit(Op::Fence);
                Ok(Slots::new())
            }
        }
    }

    /// `llvm.masked.*`, in which each element is an access of its own.
    pub(super) fn masked_intrinsic(&mut self, site: &Site) -> Found {
        let loads = match site.name {
            "masked.load" | "masked.gather" => true,
            "masked.store" | "masked.scatter" => false,
            _ => return Ok(None),
        };
        // LLVM 21 and older pass an alignment after the address.
        let last = site.args.len().saturating_sub(1);
        let [address, mask, data] = if loads { [0, last.saturating_sub(1), last] } else { [1, last, 0] };
        let (pointers, mask, data) = (site.arg(address)?, site.arg(mask)?, site.arg(data)?);
        let mut result = Slots::new();
        for (index, (&guard, &element)) in mask.iter().zip(data).enumerate() {
            if guard.ty != Scalar::BOOL || !element.ty.is_whole_bytes() {
                return site.malformed();
            }
            let place = match pointers.get(index).filter(|_| pointers.len() > 1) {
                _ if pointers.get(1).is_some_and(|it| it.ty != pointers[0].ty) => {
                    self.masked_fat_place(pointers, index, guard, element.ty)
                }
                Some(&pointer) => Place { guard: Some(guard), ..Place::new(pointer, 1)? },
                None => {
                    let pointer = self.offset_by(pointers[0], (index * element.ty.bytes()) as i128);
                    Place { guard: Some(guard), ..Place::new(pointer, 1)? }
                }
            };
            if loads {
                let loaded = self.load_scalar(place, element.ty);
                result.push(self.plain(int::SELECT, [guard, loaded, element]));
            } else {
                self.store_scalar(place, element);
            }
        }
        Ok(Some(result))
    }

    pub(super) fn alloca(&mut self, ty: TypeId, count: Slot) -> Slot {
        let result = self.fresh(Scalar::Pointer(Space::Private));
        self.emit(Op::Alloca { result, count, size: self.module.types.alloc_size(ty) });
        result
    }

    pub(super) fn load(&mut self, place: Place, ty: TypeId) -> Lowered<Slots> {
        if let Some(packed) = self.bit_vector_type(ty)? {
            let bits = self.load_scalar(place, packed);
            return self.reinterpret(&[bits], ty);
        }
        let slots = self.fresh_value(ty)?;
        let access = self.access(place, ty, &slots)?;
        access.into_iter().for_each(|access| self.emit(Op::Load(access)));
        Ok(slots)
    }

    pub(super) fn store(&mut self, place: Place, ty: TypeId, value: &[Slot]) -> Lowered<()> {
        if self.bit_vector_type(ty)?.is_some() {
            return self.packed(value).map(|bits| self.store_scalar(place, bits));
        }
        let access = self.access(place, ty, value)?;
        access.into_iter().for_each(|access| self.emit(Op::Store(access)));
        Ok(())
    }

    pub(super) fn load_scalar(&mut self, place: Place, ty: Scalar) -> Slot {
        let slot = self.fresh(ty);
        self.emit(Op::Load(scalar_access(place, slot)));
        slot
    }

    pub(super) fn store_scalar(&mut self, place: Place, value: Slot) {
        self.emit(Op::Store(scalar_access(place, value)));
    }

    /// For a vector whose elements are not whole bytes, the integer that it is stored as.
    fn bit_vector_type(&self, ty: TypeId) -> Lowered<Option<Scalar>> {
        let types = &self.module.types;
        match (types.vector_len(ty), types.bits(ty)) {
            (Some(_), bits @ ..=128) if !self.element_type(ty)?.is_whole_bytes() => {
                Ok(Some(Scalar::Int(bits as u8)))
            }
            _ => Ok(None),
        }
    }

    /// `None` if the type has no size.
    fn access(&self, place: Place, ty: TypeId, slots: &[Slot]) -> Lowered<Option<Box<Access>>> {
        let size = self.module.types.store_size(ty) as usize;
        let (mut fields, mut padding, mut end) = (Vec::with_capacity(slots.len()), Vec::new(), 0);
        for (&slot, (_, bits)) in slots.iter().zip(self.leaves(ty)?) {
            let offset = bits as usize / 8;
            if !bits.is_multiple_of(8) {
                return unsupported(format!("`{}` in memory", self.module.display_type(ty)));
            }
            padding.extend((end < offset).then_some(end..offset));
            // Without any LDS, a pointer to it is just a number, and not an address that the compiler chose.
            let is_number = slot.ty == Scalar::Pointer(Space::Local) && !self.has_lds;
            fields.push((if is_number { Slot { ty: Scalar::I32, ..slot } } else { slot }, offset));
            end = offset + slot.ty.bytes();
        }
        padding.extend((end < size).then_some(end..size));
        Ok((size > 0).then(|| Box::new(Access { location: place.sized(size), fields, padding })))
    }

    /// Returns the old value. An atomic load takes its type from a first operand, which it ignores.
    /// The elements of a vector are independent.
    pub(super) fn atomic(
        &mut self,
        id: InstId,
        place: Place,
        update: Option<&Update>,
        operands: &[Slots],
    ) -> Lowered<Slots> {
        let (is_used, mut offset) = (self.scope.is_used(id), 0);
        // Float arithmetic may become a loop of ordinary instructions, which obey MODE and the
        // function's attributes. A minimum or a maximum does not round.
        let relaxed = match update {
            Some(Update(_, _, Family::FloatSum)) => self.float_flags(ir::Flags::empty()),
            Some(Update(_, Flags::FLUSH, _)) => self.float_flags(ir::Flags::empty()) & Flags::FAST_MATH,
            _ => Flags::empty(),
        };
        self.emit(Op::Fence);
        self.each(operands, |this, scalars| {
            let old = this.fresh(scalars[0].ty);
            let pointer = this.offset_by(place.pointer, offset);
            let align = if offset == 0 { place.align } else { 1 };
            offset += old.ty.bytes() as i128;
            let types = std::iter::repeat_n(old.ty, scalars.len() + 1);
            this.emit(Op::Atomic(Box::new(Atomic {
                location: Place { pointer, align, ..place }.sized(old.ty.bytes()),
                old,
                update: update.map(|update| Operation::new(update.0, update.1 | relaxed, old.ty, types)),
                operands: [scalars[0], scalars[scalars.len() - 1]],
                family: update.map_or(Family::Commuting("load"), |update| update.2),
                is_used,
            })));
            old
        })
    }

    pub(super) fn offset_by(&mut self, pointer: Slot, bytes: i128) -> Slot {
        let bytes = self.number(pointer.ty.as_int(), bytes);
        self.advance(pointer, bytes, 1, Flags::empty())
    }

    /// `pointer + index * stride`.
    pub(super) fn advance(&mut self, pointer: Slot, index: Slot, stride: u64, flags: Flags) -> Slot {
        let ty = pointer.ty.as_int();
        let index = match index.ty.bits().cmp(&ty.bits()) {
            _ if self.known_bits(index) == Some(0) => return pointer,
            std::cmp::Ordering::Less => self.compute(int::SIGN_EXTEND, Flags::empty(), ty, &[index]),
            std::cmp::Ordering::Greater if !flags.is_empty() => {
                self.compute(int::RESIZE, flags, ty, &[index])
            }
            _ => self.resize(index, ty),
        };
        let stride = self.number(ty, stride);
        self.compute(pointer::OFFSET, flags, pointer.ty, &[pointer, index, stride])
    }

    /// `getelementptr`.
    pub(super) fn step_through(
        &mut self,
        source: TypeId,
        base: Slots,
        indices: &[ir::Value],
        written: ir::Flags,
    ) -> Lowered<Slots> {
        let (types, mut ty) = (&self.module.types, None);
        let (mut operands, mut strides): (SmallVec<[Slots; 3]>, SmallVec<[u64; 2]>) =
            (smallvec![base], smallvec![]);
        if operands[0][0].ty == Scalar::Pointer(Space::Resource) {
            return unsupported("`getelementptr` on a buffer resource");
        }
        for &index in indices {
            let mut index = self.value(index)?;
            let (member, stride) = match ty.map(|ty| (ty, &types[ty])) {
                Some((outer, Type::Struct(body))) => {
                    let field =
                        self.known_bits(index[0]).map_or(0, |bits| signed(bits, index[0].ty.bits())) as usize;
                    index.fill(self.number(Scalar::I64, types.field_offsets(outer)[field]));
                    (body.fields[field], 1)
                }
                Some((_, &(Type::Array { element, .. } | Type::Vector { element, .. }))) => {
                    (element, types.alloc_size(element))
                }
                _ => (source, types.alloc_size(source)),
            };
            ty = Some(member);
            operands.push(index);
            strides.push(stride);
        }
        let mut flags = Flags::empty();
        flags.set(Flags::NSW, written.intersects(ir::Flags::NUSW | ir::Flags::INBOUNDS));
        flags.set(Flags::NUW, written.contains(ir::Flags::NUW));
        self.each(&operands, |this, scalars| {
            scalars[1..].iter().zip(&strides).fold(scalars[0], |base, (&index, &stride)| {
                let result = this.advance(base, index, stride, flags);
                if written.contains(ir::Flags::INBOUNDS) && result != base && this.known(result).is_none() {
                    this.emit(Op::InBounds { result, base });
                }
                result
            })
        })
    }
}

fn scalar_access(place: Place, slot: Slot) -> Box<Access> {
    Box::new(Access { location: place.sized(slot.ty.bytes()), fields: vec![(slot, 0)], padding: Vec::new() })
}
