//! Wraps stored values in pins.

use std::ops::Range;

use wavecheck_ir::{
    Attribute, BinaryOp, Call, Callee, CastOp, Flags, FuncId, Inst, InstId, IntPredicate, Module, Op,
    RegFile, TypeId, Types, Value,
};

use super::annotations::Variables;
use super::points_to::{Offset, PointsTo, Target};
use crate::passes::pins::{PIN_AGPR, PIN_VGPR};

/// No register file holds more, so no later part of a variable is pinned.
const MAX_BYTES: u64 = 4096;

/// Builds the new contents of one block.
pub struct Rewriter<'a> {
    pub module: &'a mut Module,
    func: FuncId,
    points_to: &'a PointsTo,
    variables: &'a Variables,
    insts: Vec<InstId>,
    line: u32,
}

/// Where in a pinned variable a pointer points.
struct Place {
    file: RegFile,
    /// The register of the variable's first dword.
    first: u32,
    ty: TypeId,
    offset: Offset,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        module: &'a mut Module,
        func: FuncId,
        points_to: &'a PointsTo,
        variables: &'a Variables,
    ) -> Self {
        Self { module, func, points_to, variables, insts: Vec::new(), line: 0 }
    }

    pub fn finish(self) -> Vec<InstId> {
        self.insts
    }

    /// Takes over an instruction, pinning what it stores.
    pub fn keep(&mut self, inst: InstId) {
        self.line = self.module[self.func][inst].line;
        if let Op::Store { value, ptr, align, atomic: None } = self.module[self.func][inst].op
            && let Some(place) = self.place(ptr)
        {
            let value = self.pin_for(value, &place);
            self.module[self.func][inst].op = Op::Store { value, ptr, align, atomic: None };
        }
        self.insts.push(inst);
    }

    /// Loads what an instruction wrote by other means, and stores it back through pins.
    pub fn store_again(&mut self, writer: InstId, ptr: Value, bytes: u64) {
        let is_tail_call = self.module[self.func][writer].flags.contains(Flags::MUSTTAIL);
        let Some(place) = self.place(ptr).filter(|_| !is_tail_call) else { return };
        let Ok(start) = u64::try_from(place.offset.bytes) else { return };
        let mut members = Vec::new();
        members_within(&self.module.types, place.ty, 0, &(start..start.saturating_add(bytes)), &mut members);
        for (offset, ty) in members {
            let index = self.module.const_int(TypeId::I32, (offset - start).into()).into();
            let op =
                Op::GetElementPtr { source: TypeId::I8, base: ptr, indices: [index].into_iter().collect() };
            let ptr = self.add(op, self.type_of(ptr));
            let loaded = self.add(Op::Load { ptr, align: 1, atomic: None }, ty);
            let offset = Offset { bytes: offset as i64, terms: place.offset.terms.clone() };
            let value = self.pin_for(loaded, &Place { offset, ..place });
            self.add(Op::Store { value, ptr, align: 1, atomic: None }, TypeId::VOID);
        }
    }

    /// Follows a pointer back through its indices, to one whose offset in a pinned variable is known.
    fn place(&self, mut pointer: Value) -> Option<Place> {
        let function = &self.module[self.func];
        let object = self.points_to.target(self.func, pointer).object()?;
        let &(file, first) = self.variables.get(&object)?;
        let Op::Alloca { allocated, .. } = self.module[object.0][object.1].op else { return None };
        let mut offset = Offset::default();
        for _ in 0..function.inst_id_bound() {
            if let Target::Object { offset: Some(bytes), .. } = self.points_to.target(self.func, pointer) {
                offset.bytes = offset.bytes.wrapping_add(bytes);
                return Some(Place { file, first, ty: allocated, offset });
            }
            let Op::GetElementPtr { source, base, indices } = &function[pointer.as_inst()?].op else {
                return None;
            };
            let step = Offset::of(self.module, *source, indices);
            offset.terms.extend(step.terms);
            (offset.bytes, pointer) = (offset.bytes.wrapping_add(step.bytes), *base);
        }
        None
    }

    /// A pin needs a constant register. So for an index that varies, each element that it may name gets a
    /// pin, and the index selects among them. Unrolling the loop leaves just one.
    fn pin_for(&mut self, value: Value, place: &Place) -> Value {
        let ty = self.type_of(value);
        let (bits, end) = (self.module.types.bits(ty), self.module.types.alloc_size(place.ty).min(MAX_BYTES));
        if bits == 0 || bits % 32 != 0 || self.module.types.is_aggregate(ty) {
            return value;
        }
        let fits = |offset: &u64| offset.is_multiple_of(4) && offset.saturating_add(bits / 8) <= end;
        let register = |offset: u64| place.first + offset as u32 / 4;
        let Some(stride) = place.offset.terms.iter().map(|&(_, stride)| stride.max(1)).min() else {
            let offset = u64::try_from(place.offset.bytes).ok().filter(fits);
            return offset.map_or(value, |offset| self.pin_in_pieces(value, place.file, register(offset)));
        };
        let actual = self.compute(&place.offset);
        let first = place.offset.bytes.rem_euclid(stride.min(end.max(1)) as i64) as u64;
        (first..end).step_by(stride as usize).filter(fits).fold(value, |otherwise, offset| {
            let if_true = self.pin_in_pieces(value, place.file, register(offset));
            let rhs = self.module.const_int(TypeId::I64, offset.into()).into();
            let condition = self.add(Op::ICmp { predicate: IntPredicate::Eq, lhs: actual, rhs }, TypeId::I1);
            self.add(Op::Select { condition, if_true, if_false: otherwise }, ty)
        })
    }

    fn compute(&mut self, offset: &Offset) -> Value {
        let start = self.module.const_int(TypeId::I64, offset.bytes.into()).into();
        offset.terms.iter().fold(start, |sum, &(index, stride)| {
            let op =
                if self.module.types.bits(self.type_of(index)) > 64 { CastOp::Trunc } else { CastOp::SExt };
            let lhs = self.cast(op, index, TypeId::I64);
            let rhs = self.module.const_int(TypeId::I64, stride.into()).into();
            let product = self.add(Op::Binary { op: BinaryOp::Mul, lhs, rhs }, TypeId::I64);
            self.add(Op::Binary { op: BinaryOp::Add, lhs: sum, rhs: product }, TypeId::I64)
        })
    }

    /// Pins a value in pieces of 16, 8, 4, 2 and 1 dwords, at consecutive registers.
    fn pin_in_pieces(&mut self, value: Value, file: RegFile, first: u32) -> Value {
        let ty = self.type_of(value);
        if self.module.types.addr_space(ty).is_some() {
            return self.pin(value, file, first);
        }
        let count = (self.module.types.bits(ty) / 32) as u32;
        let dwords = self.dwords_type(count);
        let mut whole = self.cast(CastOp::BitCast, value, dwords);
        let mut start = 0;
        while start < count {
            let width = 1 << (count - start).min(16).ilog2();
            whole = match width == count {
                true => self.pin(whole, file, first),
                false => self.pin_piece(whole, count, start..start + width, file, first + start),
            };
            start += width;
        }
        self.cast(CastOp::BitCast, whole, ty)
    }

    fn pin_piece(
        &mut self,
        whole: Value,
        count: u32,
        piece: Range<u32>,
        file: RegFile,
        register: u32,
    ) -> Value {
        let (ty, width) = (self.type_of(whole), piece.len() as u32);
        if width == 1 {
            let index = self.module.const_int(TypeId::I32, piece.start.into()).into();
            let element = self.add(Op::ExtractElement { vector: whole, index }, TypeId::I32);
            let element = self.pin(element, file, register);
            return self.add(Op::InsertElement { vector: whole, element, index }, ty);
        }
        let part = self.shuffle(whole, whole, piece.clone().map(Some).collect());
        let part = self.pin(part, file, register);
        let widened =
            self.shuffle(part, part, (0..count).map(|index| (index < width).then_some(index)).collect());
        let source = |index| Some(if piece.contains(&index) { count + index - piece.start } else { index });
        self.shuffle(whole, widened, (0..count).map(source).collect())
    }

    fn pin(&mut self, value: Value, file: RegFile, register: u32) -> Value {
        let (ty, base) = (self.type_of(value), if file == RegFile::Agpr { PIN_AGPR } else { PIN_VGPR });
        let name = format!("{base}.{}", self.module.types.overload_suffix(ty));
        let callee = self.module.declare(&name, ty, &[ty, TypeId::I32]);
        // A stock optimiser knows nothing else of the intrinsic.
        self.module[callee].attrs =
            ["nounwind", "readnone", "willreturn"].map(Attribute::keyword).into_iter().collect();
        let register = self.module.const_int(TypeId::I32, register.into());
        self.add(Op::Call(Box::new(Call::new(Callee::Direct(callee), &[value, register.into()]))), ty)
    }

    fn shuffle(&mut self, lhs: Value, rhs: Value, mask: Box<[Option<u32>]>) -> Value {
        let ty = self.dwords_type(mask.len() as u32);
        self.add(Op::ShuffleVector { lhs, rhs, mask }, ty)
    }

    fn cast(&mut self, op: CastOp, value: Value, ty: TypeId) -> Value {
        if self.type_of(value) == ty { value } else { self.add(Op::Cast { op, value }, ty) }
    }

    fn add(&mut self, op: Op, ty: TypeId) -> Value {
        let inst = self.module[self.func].create_inst(Inst::new(op, ty, self.line));
        self.insts.push(inst);
        inst.into()
    }

    fn dwords_type(&mut self, count: u32) -> TypeId {
        if count == 1 { TypeId::I32 } else { self.module.types.vector(count, TypeId::I32) }
    }

    fn type_of(&self, value: Value) -> TypeId {
        self.module.type_of(&self.module[self.func], value)
    }
}

/// Gathers the scalars and vectors of whole dwords that lie within `bytes` of a variable, each with its
/// offset. `ty` is the part of the variable that starts at `offset`.
fn members_within(
    types: &Types,
    ty: TypeId,
    offset: u64,
    bytes: &Range<u64>,
    found: &mut Vec<(u64, TypeId)>,
) {
    if !types.is_aggregate(ty) {
        let is_within = offset >= bytes.start && offset + types.store_size(ty) <= bytes.end;
        return found.extend((is_within && types.bits(ty).is_multiple_of(32)).then_some((offset, ty)));
    }
    for index in 0..types.member_count(ty).filter(|_| types.bits(ty) > 0).unwrap_or(0) {
        let Some(member) = types.member(ty, index) else { return };
        let field = types.field_offsets(ty).get(index as usize).copied();
        let start = offset.saturating_add(field.unwrap_or(types.alloc_size(member).saturating_mul(index)));
        if start >= bytes.end.min(MAX_BYTES) {
            return;
        }
        members_within(types, member, start, bytes, found);
    }
}
