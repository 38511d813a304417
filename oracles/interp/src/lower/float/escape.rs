//! Contraction between instructions that only optimisation brings together.
//!
//! A product may reach a sum through a PHI, a select, memory, a call or integer operations on its
//! sign. Once a compiler has unrolled the loop, forwarded the store or inlined the call, it may fuse
//! the two. A value that takes such a way *escapes*: its slot's origin is lost.
//!
//! So each lane keeps a [set](crate::scalar::rounded) of the values that were rounded and escaped. A
//! sum looks up each term of unknown origin there, and may be off by an ulp of one that it finds. The term itself stays
//! exact for its other users, and so does a sum of products that needed no rounding.

use cranelift_entity::SecondaryMap;
use wavecheck_ir::{self as ir, BinaryOp, CastOp, FuncId, InstId, Module, Op};

use super::contract::{Source, casts_cancel};
use super::fast_math_attributes;
use crate::code::Slot;
use crate::format::Format;
use crate::lower::{Lowerer, Slots};
use crate::scalar::rounded::{self, Kind};
use crate::scalar::{Flags, float};
use crate::value::Scalar;

/// Where a function's values go.
#[derive(Default)]
pub(in crate::lower) struct Escapes {
    /// The instructions with a user that loses their origin.
    escaping: SecondaryMap<InstId, bool>,
    /// For each parameter, whether a load through it can never be replaced with a stored value. That
    /// is so for a kernel's buffer that is only read, or only written.
    is_one_way: Vec<bool>,
}

/// What an instruction does with a float operand's origin.
#[derive(PartialEq)]
enum Use {
    /// Its result has the same origin.
    Keeps,
    /// It computes something new, or nothing that can be read back.
    Consumes,
    Loses,
}

impl Escapes {
    pub fn new(module: &Module, function: &ir::Function) -> Self {
        let mut escapes = Self { is_one_way: one_way_parameters(function), ..Self::default() };
        for user in function.insts().map(|user| &function[user]) {
            if escapes.use_by(module, function, user) == Use::Loses {
                let operands = user.op.operands().into_iter().filter_map(ir::Value::as_inst);
                operands.for_each(|operand| escapes.escaping[operand] = true);
            }
        }
        escapes
    }

    fn use_by(&self, module: &Module, function: &ir::Function, user: &ir::Inst) -> Use {
        let is_constant = |value: ir::Value| value.as_const().is_some();
        let has_constant = || user.op.operands().into_iter().any(is_constant);
        match user.op {
            Op::FNeg(_)
            | Op::Freeze(_)
            | Op::Cast { op: CastOp::FPExt | CastOp::FPTrunc, .. }
            | Op::ShuffleVector { .. }
            | Op::ExtractValue { .. }
            | Op::InsertValue { .. } => Use::Keeps,
            Op::ExtractElement { index, .. } | Op::InsertElement { index, .. } if is_constant(index) => {
                Use::Keeps
            }
            // The constant may be 0 or 1.
            Op::Binary { op, .. } if op.is_float() && has_constant() => Use::Keeps,
            Op::Binary { op, .. } if op.is_float() => Use::Consumes,
            Op::FCmp { .. } | Op::Cast { op: CastOp::FPToSI | CastOp::FPToUI, .. } => Use::Consumes,
            Op::Store { ptr, .. } if self.is_one_way(function, ptr) => Use::Consumes,
            Op::Call(ref call) => match module.intrinsic(call).map(|name| &name["llvm.".len()..]) {
                Some("fma" | "fmuladd" | "vector.reduce.fadd" | "vector.reduce.fmul") => Use::Keeps,
                Some("arithmetic.fence") => Use::Consumes,
                Some("fabs" | "copysign" | "canonicalize" | "ldexp") => Use::Loses,
                // The minimum of a value and itself is that value.
                Some(_) if matches!(&call.args[..], [a, b] if a.value == b.value) => Use::Loses,
                Some(name) if float::intrinsic(name).is_some() => Use::Consumes,
                _ => Use::Loses,
            },
            _ => Use::Loses,
        }
    }

    fn is_one_way(&self, function: &ir::Function, pointer: ir::Value) -> bool {
        parameter_behind(function, pointer).is_some_and(|index| self.is_one_way.get(index) == Some(&true))
    }
}

/// Whether a rounding that may be skipped can escape in any of some functions. If none can, which is
/// the common case, nothing needs to be recorded or looked up.
pub(in crate::lower) fn has_escapes(module: &Module, functions: &[FuncId]) -> bool {
    functions.iter().map(|&id| &module[id]).any(|function| {
        let implied = fast_math_attributes(&function.attrs);
        let is_source = |inst: InstId| is_skippable(module, &function[inst], implied);
        if !function.insts().any(is_source) {
            return false;
        }
        // Walks back from each escaping value, through the instructions that keep an origin.
        let escapes = Escapes::new(module, function);
        let mut seen = escapes.escaping.clone();
        let mut pending: Vec<_> = function.insts().filter(|&inst| seen[inst]).collect();
        while let Some(inst) = pending.pop() {
            if is_source(inst) {
                return true;
            }
            if escapes.use_by(module, function, &function[inst]) == Use::Keeps {
                let operands = function[inst].op.operands().into_iter().filter_map(ir::Value::as_inst);
                pending.extend(operands.filter(|&operand| !std::mem::replace(&mut seen[operand], true)));
            }
        }
        false
    })
}

/// Whether an instruction's result can be one that [`Lowerer::record_escape`] records.
fn is_skippable(module: &Module, inst: &ir::Inst, implied: ir::Flags) -> bool {
    let flags = inst.flags | implied;
    match inst.op {
        Op::Cast { op: CastOp::FPTrunc, .. } => casts_cancel(flags, flags),
        _ if !flags.contains(ir::Flags::CONTRACT) => false,
        Op::Binary { op: BinaryOp::FMul, .. } => true,
        Op::Binary { op: BinaryOp::FAdd, lhs, rhs } => lhs == rhs,
        Op::Binary { op: BinaryOp::FDiv, rhs, .. } => rhs.as_const().is_some(),
        Op::Call(ref call) => match module.intrinsic(call) {
            Some("llvm.sqrt" | "llvm.vector.reduce.fmul") => true,
            Some("llvm.fma" | "llvm.fmuladd" | "llvm.ldexp") => {
                call.args.last().is_some_and(|c| c.value.as_const().is_some())
            }
            _ => false,
        },
        _ => false,
    }
}

fn one_way_parameters(function: &ir::Function) -> Vec<bool> {
    // For each parameter, whether it may be read through, and whether written through.
    let mut accesses = vec![[!function.is_kernel(); 2]; function.params.len()];
    let mut note = |pointer, [reads, writes]: [bool; 2]| {
        if let Some(index) = parameter_behind(function, pointer) {
            accesses[index][0] |= reads;
            accesses[index][1] |= writes;
        }
    };
    for inst in function.insts() {
        match function[inst].op {
            Op::GetElementPtr { .. } | Op::Cast { op: CastOp::AddrSpaceCast, .. } => {}
            Op::Load { ptr, .. } => note(ptr, [true, false]),
            Op::Store { ptr, value, .. } => {
                note(ptr, [false, true]);
                note(value, [true, true]);
            }
            ref op => op.for_each_operand(|operand| note(operand, [true, true])),
        }
    }
    accesses.into_iter().map(|[reads, writes]| !(reads && writes)).collect()
}

/// The position of the parameter from which a pointer is derived by offsets and casts.
fn parameter_behind(function: &ir::Function, mut pointer: ir::Value) -> Option<usize> {
    // In unreachable code, an instruction can be its own operand.
    for _ in 0..=function.inst_id_bound() {
        pointer = match pointer {
            ir::Value::Param(index) => return Some(index as usize),
            _ => match function[pointer.as_inst()?].op {
                Op::GetElementPtr { base, .. } | Op::Cast { op: CastOp::AddrSpaceCast, value: base } => base,
                _ => return None,
            },
        };
    }
    None
}

impl Lowerer<'_> {
    /// Prepares for the function in scope. The root starts with an empty set.
    pub(in crate::lower) fn find_escapes(&mut self, is_root: bool) {
        if self.escaped.is_some() || self.scope.fast_math.contains(ir::Flags::NSZ) {
            self.scope.escapes = Escapes::new(self.module, self.scope.function);
        }
        if let Some(set) = self.escaped.filter(|_| is_root) {
            let empty = self.number(set.ty, 0);
            self.assign(set, empty);
        }
    }

    /// Records each scalar of an instruction's result, if it escapes and its rounding may be skipped.
    pub(in crate::lower) fn record_escape(&mut self, inst: InstId, result: &[Slot]) {
        if !self.scope.escapes.escaping[inst] {
            return;
        }
        for &slot in result {
            let origin = self.origin(slot);
            match origin.source {
                Source::Product(factors) => self.record(slot, Kind::Product, factors),
                Source::SquareRoot => self.record(slot, Kind::SquareRoot, [slot; 2]),
                _ => {}
            }
            if let Some(truncation) = origin.truncation.filter(|cast| casts_cancel(cast.flags, cast.flags)) {
                self.record(slot, Kind::Truncation, [truncation.wide; 2]);
            }
        }
    }

    fn record(&mut self, value: Slot, kind: Kind, [a, b]: [Slot; 2]) {
        let Some(set) = self.escaped else { return };
        let kind = self.number(Scalar::I32, kind as u8);
        let rounded_to = self.origin(value).widened_from.unwrap_or(value.ty).format();
        let format = self.number(
            Scalar::I32,
            Format::ALL.iter().position(|&it| Some(it) == rounded_to).unwrap_or(0) as u8,
        );
        let larger = self.compute(rounded::INSERT, Flags::empty(), set.ty, &[set, kind, value, a, b, format]);
        self.assign(set, larger);
    }

    /// `result`, but with a wider bound in the lanes where `operand` is a rounded value of this kind that escaped.
    /// `addend` is what it was added to, or else `operand` again.
    pub(super) fn loosen_if_escaped(
        &mut self,
        result: Slot,
        [operand, addend]: [Slot; 2],
        kind: Kind,
    ) -> Slot {
        let is_unknown =
            matches!(self.origin(operand).source, Source::Unknown) && self.known(operand).is_none();
        let Some(set) = self.escaped.filter(|_| is_unknown) else { return result };
        let kind = self.number(Scalar::I32, kind as u8);
        self.plain(rounded::LOOSEN_IF_FOUND, [set, kind, operand, addend, result])
    }

    /// Applies to a load's result what depends on whether it may be replaced with a stored value.
    pub(in crate::lower) fn loaded(&mut self, slots: Slots, pointer: ir::Value, flags: ir::Flags) -> Slots {
        if flags.contains(ir::Flags::VOLATILE) || self.scope.escapes.is_one_way(self.scope.function, pointer)
        {
            let floats = slots.iter().filter(|slot| slot.ty.format().is_some());
            floats.for_each(|&slot| _ = self.with_source(slot, Source::Settled));
            return slots;
        }
        // It may become a PHI, to which a function's attribute gives `nsz`.
        self.relax(&slots, self.float_flags(ir::Flags::empty()) & Flags::NSZ)
    }
}
