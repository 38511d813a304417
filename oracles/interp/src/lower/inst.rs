//! Instructions that compute a value.

use smallvec::{SmallVec, smallvec};
use wavecheck_ir::{self as ir, BinaryOp, CastOp, InstId, TypeId};

use super::float::Written;
use super::{Lowered, Lowerer, Slots, unsupported};
use crate::code::{Op, Rule, Slot};
use crate::scalar::{Flags, Function, float, int, pointer};
use crate::value::{Scalar, Space};

impl Lowerer<'_> {
    /// Any instruction but a PHI or a terminator.
    pub(super) fn instruction(&mut self, id: InstId) -> Lowered<Slots> {
        let inst = &self.scope.function[id];
        self.watch_steering_operands(inst)?;
        self.check_access(inst)?;
        // Volatile accesses keep their order, as if fenced.
        if inst.flags.contains(ir::Flags::VOLATILE) {
            self.emit(Op::Fence);
        }
        let slots = match &inst.op {
            ir::Op::Call(call) => self.call(id, call)?,
            &ir::Op::Load { ptr, .. } => {
                let slots = self.memory_instruction(id)?;
                self.loaded(slots, ptr, inst.flags)
            }
            ir::Op::Alloca { .. }
            | ir::Op::Store { .. }
            | ir::Op::AtomicRmw { .. }
            | ir::Op::CmpXchg { .. }
            | ir::Op::Fence(_) => self.memory_instruction(id)?,
            op => {
                let slots = self.pure(op, Written::on(self.module, inst), inst.ty)?;
                self.record_escape(id, &slots);
                return Ok(slots);
            }
        };
        self.record_escape(id, &slots);
        Ok(self.apply_metadata(slots, &inst.metadata))
    }

    /// An operation without effects, which may also be a constant expression.
    pub(super) fn pure(&mut self, op: &ir::Op, written: Written, ty: TypeId) -> Lowered<Slots> {
        let flags = written.flags;
        if let Some(result) = self.fat_pointer_op(op, ty)? {
            return Ok(result);
        }
        match *op {
            ir::Op::Binary { op, lhs, rhs } if op.is_float() => {
                let operands = [self.value(lhs)?, self.value(rhs)?];
                self.each(&operands, |this, pair| this.float_binary(op, written, pair[0], pair[1]))
            }
            ir::Op::Binary { op, lhs, rhs } => match self.pointer_difference(op, lhs, rhs, ty)? {
                Some(distance) => Ok(smallvec![distance]),
                None => {
                    let operands = [self.value(lhs)?, self.value(rhs)?];
                    self.each(&operands, |this, pair| {
                        this.integer_binary(op, promises(flags), pair[0], pair[1])
                    })
                }
            },
            ir::Op::FNeg(value) => {
                let operands = [self.value(value)?];
                self.each(&operands, |this, one| this.negate(one[0], flags))
            }
            ir::Op::Freeze(value) => {
                let operands = self.value(value)?;
                let freeze = |&x: &Slot| {
                    let frozen = self.plain(int::FREEZE, [x]);
                    if x.ty.format().is_some() { self.inherit_origin(frozen, x, false) } else { frozen }
                };
                Ok(operands.iter().map(freeze).collect())
            }
            ir::Op::Cast { op: CastOp::BitCast, value } => {
                let value = self.value(value)?;
                self.reinterpret(&value, ty)
            }
            ir::Op::Cast { op, value } => {
                let (value, to) = (self.value(value)?, self.element_type(ty)?);
                value.iter().map(|&scalar| self.cast(op, written, scalar, to)).collect()
            }
            ir::Op::ICmp { predicate, lhs, rhs } => {
                let is_pointer = self.module.types.addr_space(self.type_of(lhs)).is_some();
                let function = if is_pointer { pointer::COMPARE } else { int::COMPARE };
                self.elementwise(
                    function,
                    promises(flags) | INTEGER_OUTCOMES[predicate as usize],
                    Scalar::BOOL,
                    &[lhs, rhs],
                )
            }
            ir::Op::FCmp { predicate, lhs, rhs } => {
                let mut outcomes = float_outcomes(predicate as usize);
                // A number equals itself, wherever in its bound it lies.
                if lhs == rhs {
                    outcomes.set(Flags::UNEQUAL, outcomes.contains(Flags::EQUAL));
                }
                self.elementwise(
                    float::COMPARE,
                    self.float_flags(flags) | outcomes,
                    Scalar::BOOL,
                    &[lhs, rhs],
                )
            }
            ir::Op::Select { condition, if_true, if_false } => {
                let operands = [self.value(condition)?, self.value(if_true)?, self.value(if_false)?];
                let chosen = self.each(&operands, |this, s| {
                    let chosen = this.plain(int::SELECT, [s[0], s[1], s[2]]);
                    // `nnan` and `ninf` are promises about the arguments, and so about the one not chosen too.
                    this.poison_if_arguments_break(chosen, &s[1..], flags)
                })?;
                Ok(self.apply_fast_math(&chosen, flags))
            }
            ir::Op::GetElementPtr { source, base, ref indices } => {
                let base = self.value(base)?;
                self.step_through(source, base, indices, flags)
            }
            _ => self.rearrange(op),
        }
    }

    /// Lowers each element of some vectors in turn. A scalar among them goes with every element.
    pub(super) fn each(
        &mut self,
        operands: &[Slots],
        mut lower: impl FnMut(&mut Self, &[Slot]) -> Slot,
    ) -> Lowered<Slots> {
        let count = operands.iter().map(|operand| operand.len()).find(|&len| len != 1).unwrap_or(1);
        if operands.is_empty() || operands.iter().any(|operand| operand.len() != 1 && operand.len() != count)
        {
            return unsupported("operands of unequal length");
        }
        let element = |index: usize| -> SmallVec<[Slot; 4]> {
            operands.iter().map(|operand| operand[index.min(operand.len() - 1)]).collect()
        };
        Ok((0..count).map(|index| lower(self, &element(index))).collect())
    }

    fn elementwise(
        &mut self,
        function: Function,
        flags: Flags,
        ty: Scalar,
        operands: &[ir::Value; 2],
    ) -> Lowered<Slots> {
        let operands = [self.value(operands[0])?, self.value(operands[1])?];
        self.each(&operands, |this, scalars| this.compute(function, flags, ty, scalars))
    }

    fn integer_binary(&mut self, op: BinaryOp, flags: Flags, a: Slot, b: Slot) -> Slot {
        let function = match op {
            BinaryOp::Add => int::ADD,
            BinaryOp::Sub => int::SUB,
            BinaryOp::Mul => int::MUL,
            BinaryOp::UDiv => int::UDIV,
            BinaryOp::SDiv => int::SDIV,
            BinaryOp::URem => int::UREM,
            BinaryOp::SRem => int::SREM,
            BinaryOp::Shl => int::SHL,
            BinaryOp::LShr => int::LSHR,
            BinaryOp::AShr => int::ASHR,
            BinaryOp::And => int::AND,
            BinaryOp::Or => int::OR,
            _ => int::XOR,
        };
        if matches!(op, BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem) {
            let is_not_zero = self.compare(Flags::UNEQUAL, b, 0);
            self.require(is_not_zero, Rule::True, "a divisor is zero or poison");
        }
        if matches!(op, BinaryOp::SDiv | BinaryOp::SRem)
            && self.known_bits(b).is_none_or(|b| b == a.ty.mask())
        {
            let is_not_minus_one = self.compare(Flags::UNEQUAL, b, -1);
            let is_not_least = self.compare(Flags::UNEQUAL, a, a.ty.sign_bit() as i128);
            let fits = self.plain(int::SELECT, [is_not_minus_one, is_not_minus_one, is_not_least]);
            self.require(fits, Rule::True, "a signed division overflows");
        }
        self.compute(function, flags, a.ty, &[a, b])
    }

    /// `sub (ptrtoint a), (ptrtoint b)`, which can be exact where its operands are not.
    fn pointer_difference(
        &mut self,
        op: BinaryOp,
        lhs: ir::Value,
        rhs: ir::Value,
        ty: TypeId,
    ) -> Lowered<Option<Slot>> {
        let pointer = |value: ir::Value| match self.scope.function[value.as_inst()?].op {
            ir::Op::Cast { op: CastOp::PtrToInt | CastOp::PtrToAddr, value } => Some(value),
            _ => None,
        };
        let (BinaryOp::Sub, Some(a), Some(b)) = (op, pointer(lhs), pointer(rhs)) else { return Ok(None) };
        Ok(match (&self.value(a)?[..], &self.value(b)?[..]) {
            (&[a], &[b]) if a.ty == b.ty && self.module.types.bits(ty) <= a.ty.bits().into() => {
                Some(self.compute(pointer::DIFFERENCE, Flags::empty(), self.element_type(ty)?, &[a, b]))
            }
            _ => None,
        })
    }

    fn cast(&mut self, op: CastOp, written: Written, value: Slot, to: Scalar) -> Lowered<Slot> {
        if let Some(result) = self.cast_dynamic_lds(op, value, to) {
            return Ok(result);
        }
        let flags = promises(written.flags);
        // If a function ignores the signs of zeros, a cast to an integer and back may become `trunc`.
        let any_zero = || self.float_flags(written.flags) & Flags::NSZ;
        let (function, flags) = match op {
            CastOp::Trunc | CastOp::ZExt if !flags.is_empty() => (int::RESIZE, flags),
            CastOp::Trunc | CastOp::ZExt | CastOp::IntToPtr | CastOp::BitCast => {
                return Ok(self.resize(value, to));
            }
            CastOp::SExt => (int::SIGN_EXTEND, flags),
            CastOp::FPExt => return Ok(self.extend_float(value, written.flags, to)),
            CastOp::FPTrunc => return Ok(self.truncate_float(value, written, to)),
            CastOp::FPToUI => (float::TO_UNSIGNED, flags),
            CastOp::FPToSI => (float::TO_SIGNED, flags),
            CastOp::UIToFP => (float::FROM_INT, flags | any_zero()),
            CastOp::SIToFP => (float::FROM_INT, Flags::SIGNED | any_zero()),
            CastOp::PtrToInt | CastOp::PtrToAddr => (pointer::TO_INT, flags),
            CastOp::AddrSpaceCast if value.ty == to => return Ok(value),
            CastOp::AddrSpaceCast if [value.ty, to].contains(&Scalar::Pointer(Space::Resource)) => {
                return unsupported("an `addrspacecast` of a buffer resource");
            }
            CastOp::AddrSpaceCast => (pointer::CAST, flags),
        };
        Ok(self.compute(function, flags, to, &[value]))
    }

    /// Applies what `!range`, `!nonnull`, `!align`, `!dereferenceable` and `!noundef` promise.
    fn apply_metadata(&mut self, mut slots: Slots, metadata: &ir::Attachments) -> Slots {
        let module = self.module;
        if let Some(bounds) = module.attached(metadata, "range") {
            let bounds: Vec<_> = bounds.iter().filter_map(|bound| module.as_int(bound.as_const()?)).collect();
            slots = self.restrict(&slots, bounds.as_chunks().0);
        }
        if metadata.has("nonnull") {
            slots = self.restrict(&slots, &[[1, 0]]);
        }
        self.apply_pointer_facts(&mut slots, |kind| {
            Some(module.as_uint(module.attached(metadata, kind)?.first()?.as_const()?)? as u64)
        });
        if let Some(excluded) =
            module.attached(metadata, "nofpclass").and_then(|it| module.as_uint(it.first()?.as_const()?))
        {
            self.exclude_classes(&mut slots, excluded as u32);
        }
        if metadata.has("noundef") {
            self.require_noundef(&slots);
        }
        slots
    }

    /// Poisons each scalar that is in none of some half-open, wrapping ranges.
    pub(super) fn restrict(&mut self, slots: &[Slot], ranges: &[[i128; 2]]) -> Slots {
        let restrict = |&slot: &Slot| {
            let mut is_allowed = None;
            for &[low, high] in ranges {
                let start = self.number(slot.ty, low);
                let distance = if low == 0 { slot } else { self.plain(int::SUB, [slot, start]) };
                let is_inside = self.compare(Flags::LESS, distance, high.wrapping_sub(low));
                is_allowed =
                    Some(is_allowed.map_or(is_inside, |other| self.plain(int::OR, [other, is_inside])));
            }
            is_allowed.map_or(slot, |is_allowed| self.poison_unless(is_allowed, slot))
        };
        slots.iter().map(restrict).collect()
    }
}

/// The flags of an integer instruction.
fn promises(flags: ir::Flags) -> Flags {
    let pairs = [
        (ir::Flags::NUW, Flags::NUW),
        (ir::Flags::NSW, Flags::NSW),
        (ir::Flags::EXACT, Flags::EXACT),
        (ir::Flags::DISJOINT, Flags::DISJOINT),
        (ir::Flags::NNEG, Flags::NNEG),
        (ir::Flags::SAMESIGN, Flags::SAMESIGN),
    ];
    pairs.into_iter().filter(|&(written, _)| flags.contains(written)).map(|(_, flag)| flag).collect()
}

/// The outcomes for which each integer predicate holds, in LLVM's order.
pub(super) const INTEGER_OUTCOMES: [Flags; 10] = {
    let (less, greater) = (Flags::LESS, Flags::GREATER);
    let (at_most, at_least) = (less.union(Flags::EQUAL), greater.union(Flags::EQUAL));
    let signed = Flags::SIGNED;
    [
        Flags::EQUAL,
        Flags::UNEQUAL,
        greater,
        at_least,
        less,
        at_most,
        signed.union(greater),
        signed.union(at_least),
        signed.union(less),
        signed.union(at_most),
    ]
};

/// The outcomes for which a float predicate holds, from LLVM's number for it.
pub(super) fn float_outcomes(predicate: usize) -> Flags {
    let by_bit = [Flags::EQUAL, Flags::GREATER, Flags::LESS, Flags::UNORDERED].into_iter().enumerate();
    by_bit.filter(|(bit, _)| predicate >> bit & 1 == 1).map(|(_, outcome)| outcome).collect()
}
