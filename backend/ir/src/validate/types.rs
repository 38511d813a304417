//! Checks the types of each operation.

use rustc_hash::FxHashSet;

use super::{Checker, Outcome, require};
use crate::{BlockId, CastOp, Const, ConstId, Op, Ordering, RmwOp, Type, TypeId, Value};

impl Checker<'_> {
    pub(super) fn type_of(&self, value: Value) -> TypeId {
        self.module.type_of(self.function, value)
    }

    pub(super) fn op(&self, op: &Op, ty: TypeId) -> Outcome {
        if !self.operand_types_fit(op, ty) {
            let operands: Vec<_> = op
                .operands()
                .into_iter()
                .map(|value| self.module.display_type(self.type_of(value)).to_string())
                .collect();
            let (opcode, result) = (op.opcode(), self.module.display_type(ty));
            return Err(format!("wrong types for `{opcode}`: ({}) giving `{result}`", operands.join(", ")));
        }
        match op {
            Op::Call(call) => self.call(call, ty),
            Op::Switch { value, cases, .. } => self.cases(*value, cases),
            Op::Load { atomic: Some(atomic), .. } => require(
                !matches!(atomic.ordering, Ordering::Release | Ordering::AcqRel),
                "a load cannot release",
            ),
            Op::Store { atomic: Some(atomic), .. } => require(
                !matches!(atomic.ordering, Ordering::Acquire | Ordering::AcqRel),
                "a store cannot acquire",
            ),
            Op::Fence(atomic) => require(
                atomic.ordering.acquires() || atomic.ordering.releases(),
                "a fence must acquire or release",
            ),
            _ => Ok(()),
        }
    }

    fn operand_types_fit(&self, op: &Op, ty: TypeId) -> bool {
        let types = &self.module.types;
        let of = |value: &Value| self.type_of(*value);
        let is_int = |ty| types.int_bits(ty).is_some();
        let is_float = |ty| types.float_kind(ty).is_some();
        let is_scalar_int = |value: &Value| matches!(types[of(value)], Type::Int(_));
        let is_address = |value: &Value| matches!(types[of(value)], Type::Ptr(_));
        let is_mask_for =
            |mask, ty| types.scalar(mask) == TypeId::I1 && types.vector_len(mask) == types.vector_len(ty);
        let is_element =
            |element, vector| types.vector_len(vector).is_some() && types.scalar(vector) == element;
        match op {
            Op::Binary { op, lhs, rhs } => {
                of(lhs) == ty && of(rhs) == ty && if op.is_float() { is_float(ty) } else { is_int(ty) }
            }
            Op::FNeg(value) => of(value) == ty && is_float(ty),
            Op::Freeze(value) => of(value) == ty,
            Op::Cast { op, value } => self.cast_fits(*op, of(value), ty),
            Op::ICmp { lhs, rhs, .. } => {
                of(lhs) == of(rhs)
                    && is_mask_for(ty, of(lhs))
                    && (is_int(of(lhs)) || types.addr_space(of(lhs)).is_some())
            }
            Op::FCmp { lhs, rhs, .. } => of(lhs) == of(rhs) && is_mask_for(ty, of(lhs)) && is_float(of(lhs)),
            Op::Select { condition, if_true, if_false } => {
                of(if_true) == ty
                    && of(if_false) == ty
                    && (of(condition) == TypeId::I1 || is_mask_for(of(condition), ty))
            }
            Op::Phi(incoming) => incoming.iter().all(|(_, value)| of(value) == ty),
            Op::ExtractElement { vector, index } => is_element(ty, of(vector)) && is_scalar_int(index),
            Op::InsertElement { vector, element, index } => {
                of(vector) == ty && is_element(of(element), ty) && is_scalar_int(index)
            }
            Op::ShuffleVector { lhs, rhs, mask } => {
                let choices = 2 * types.vector_len(of(lhs)).unwrap_or(0);
                of(lhs) == of(rhs)
                    && is_element(types.scalar(ty), of(lhs))
                    && types.vector_len(ty) == Some(mask.len() as u32)
                    && mask.iter().flatten().all(|&index| index < choices)
            }
            Op::ExtractValue { aggregate, indices } => self.member(of(aggregate), indices) == Some(ty),
            Op::InsertValue { aggregate, element, indices } => {
                of(aggregate) == ty && self.member(ty, indices) == Some(of(element))
            }
            Op::Alloca { allocated, count, .. } => {
                self.is_sized(*allocated) && count.iter().all(is_scalar_int)
            }
            Op::GetElementPtr { source, base, indices } => {
                self.element_address_fits(*source, *base, indices, ty)
            }
            Op::Load { ptr, .. } => is_address(ptr) && self.is_sized(ty),
            Op::Store { value, ptr, .. } => is_address(ptr) && self.is_sized(of(value)),
            Op::AtomicRmw { op, ptr, value, .. } => {
                let fits = *op == RmwOp::Xchg || if op.is_float() { is_float(ty) } else { is_int(ty) };
                is_address(ptr) && of(value) == ty && fits && !types.is_aggregate(ty)
            }
            Op::CmpXchg { ptr, expected, new, .. } => {
                is_address(ptr) && of(expected) == of(new) && types.member(ty, 0) == Some(of(new))
            }
            Op::Ret(value) => value.as_ref().map_or(TypeId::VOID, of) == self.function.ret,
            Op::CondBr { condition, .. } => of(condition) == TypeId::I1,
            Op::Switch { value, .. } => is_scalar_int(value),
            Op::Call(_) | Op::Fence(_) | Op::Br(_) | Op::Unreachable => true,
        }
    }

    fn is_sized(&self, ty: TypeId) -> bool {
        match &self.module[ty] {
            Type::Void | Type::Function { .. } | Type::Metadata | Type::Token => false,
            Type::Opaque(spelling) => spelling.starts_with("target"),
            _ => true,
        }
    }

    fn cast_fits(&self, op: CastOp, from: TypeId, to: TypeId) -> bool {
        let types = &self.module.types;
        let same_shape = types.vector_len(from) == types.vector_len(to);
        let (source, target) = (&types[types.scalar(from)], &types[types.scalar(to)]);
        match (op, source, target) {
            (CastOp::BitCast, Type::Ptr(a), Type::Ptr(b)) => a == b && types.bits(from) == types.bits(to),
            (CastOp::BitCast, Type::Int(_) | Type::Float(_), Type::Int(_) | Type::Float(_)) => {
                types.bits(from) == types.bits(to)
            }
            _ if !same_shape => false,
            (CastOp::Trunc, Type::Int(a), Type::Int(b)) => a > b,
            (CastOp::ZExt | CastOp::SExt, Type::Int(a), Type::Int(b)) => a < b,
            (CastOp::FPTrunc, Type::Float(a), Type::Float(b)) => a.bits() > b.bits(),
            (CastOp::FPExt, Type::Float(a), Type::Float(b)) => a.bits() < b.bits(),
            (CastOp::AddrSpaceCast, Type::Ptr(a), Type::Ptr(b)) => a != b,
            (CastOp::FPToUI | CastOp::FPToSI, Type::Float(_), Type::Int(_))
            | (CastOp::UIToFP | CastOp::SIToFP, Type::Int(_), Type::Float(_))
            | (CastOp::PtrToInt | CastOp::PtrToAddr, Type::Ptr(_), Type::Int(_))
            | (CastOp::IntToPtr, Type::Int(_), Type::Ptr(_)) => true,
            _ => false,
        }
    }

    fn member(&self, aggregate: TypeId, indices: &[u32]) -> Option<TypeId> {
        let types = &self.module.types;
        indices.iter().try_fold(aggregate, |ty, &index| {
            let exists = types.is_aggregate(ty) && types.member_count(ty)? > index.into();
            types.member(ty, index.into()).filter(|_| exists)
        })
    }

    fn element_address_fits(&self, source: TypeId, base: Value, indices: &[Value], ty: TypeId) -> bool {
        let types = &self.module.types;
        let shape_fits =
            |value| types.vector_len(self.type_of(value)).is_none_or(|len| Some(len) == types.vector_len(ty));
        let step = |ty: TypeId, &index: &Value| match types[ty] {
            Type::Struct(_) => types.member(ty, self.field_number(index.as_const()?)?),
            _ => types.member(ty, 0),
        };
        types.addr_space(ty).is_some()
            && types.scalar(self.type_of(base)) == types.scalar(ty)
            && shape_fits(base)
            && indices.iter().all(|&index| types.int_bits(self.type_of(index)).is_some() && shape_fits(index))
            && indices.iter().skip(1).try_fold(source, step).is_some()
    }

    /// The value of an `i32` constant, or of a splat of one.
    fn field_number(&self, index: ConstId) -> Option<u64> {
        match &self.module[index].kind {
            Const::Int(number) if self.module[index].ty == TypeId::I32 => Some(*number as u64),
            Const::Aggregate(lanes) if lanes.iter().all(|lane| *lane == lanes[0]) => {
                self.field_number(*lanes.first()?)
            }
            _ => None,
        }
    }

    fn cases(&self, value: Value, cases: &[(ConstId, BlockId)]) -> Outcome {
        let mut seen = FxHashSet::default();
        cases.iter().try_for_each(|&(case, _)| {
            let is_integer = matches!(self.module[case].kind, Const::Int(_) | Const::WideInt(_));
            require(
                is_integer && self.module[case].ty == self.type_of(value),
                "a case is not an integer of the switch's type",
            )?;
            require(seen.insert(case), "a switch has two cases for one value")
        })
    }
}
