//! Float instructions, with the liberties that flags and attributes give a compiler.
//!
//! `nnan`, `ninf` and `nsz` concern one instruction, and become [`Flags`] of its operation. `reassoc`,
//! `arcp`, `afn` and `!fpmath` add an error to its result, in [`liberties`]. `contract` lets a compiler skip a
//! rounding between two instructions, and has two modules of its own: [`contract`] for a value that
//! goes straight from one to the other, and [`escape`] for one that takes a longer way.

mod contract;
mod environment;
mod escape;
mod liberties;

use wavecheck_ir::{self as ir, BinaryOp};

pub(super) use self::contract::Origins;
use self::contract::Source;
pub(super) use self::environment::{
    denormal_attributes, fast_math_attributes, mode_changes, mode_field, reachable,
};
pub(super) use self::escape::{Escapes, has_escapes};
pub(super) use self::liberties::regrouped_terms;
use super::{Lowerer, Slots};
use crate::code::Slot;
use crate::format::{Format, scale};
use crate::scalar::{Flags, float, int};
use crate::value::{Scalar, signed};

/// What is written on a float instruction.
#[derive(Clone, Copy)]
pub(super) struct Written {
    pub flags: ir::Flags,
    /// The ulps that `!fpmath` allows, rounded up.
    pub fpmath: Option<u32>,
}

impl Written {
    pub fn on(module: &ir::Module, inst: &ir::Inst) -> Self {
        let bound =
            module.attached(&inst.metadata, "fpmath").and_then(|operands| operands.first()?.as_const());
        let ulps = |bound: ir::ConstId| match module[bound].kind {
            ir::Const::Float(bits) => Format::Single.decode(bits).ceil() as u32,
            _ => u32::MAX,
        };
        Self { flags: inst.flags, fpmath: bound.map(ulps) }
    }
}

impl Lowerer<'_> {
    /// The flags of a float operation that is correctly rounded.
    pub(super) fn float_flags(&self, written: ir::Flags) -> Flags {
        let pairs =
            [(ir::Flags::NNAN, Flags::NNAN), (ir::Flags::NINF, Flags::NINF), (ir::Flags::NSZ, Flags::NSZ)];
        let flags = pairs.into_iter().filter(|&(flag, _)| self.allows(written, flag)).map(|(_, flag)| flag);
        flags.collect::<Flags>() | self.scope.flush | self.mode_changes
    }

    /// The flags of a generic float intrinsic, named without `llvm.`.
    pub(super) fn intrinsic_flags(&self, name: &str, written: Written) -> Flags {
        match name {
            "is.fpclass" => self.class_flags(),
            // Without the IEEE mode, no instruction quiets a NaN.
            "canonicalize" if !self.scope.function.has_ieee_mode() => {
                self.float_flags(written.flags) | Flags::KEEPS_SIGNALING
            }
            _ => self.float_flags(written.flags),
        }
    }

    /// The flags of a test of a float's class. It reads the bits, so no mode flushes its operand.
    pub(super) fn class_flags(&self) -> Flags {
        self.float_flags(ir::Flags::empty()) & Flags::FAST_MATH
    }

    fn allows(&self, written: ir::Flags, any_of: ir::Flags) -> bool {
        (written | self.scope.fast_math).intersects(any_of)
    }

    /// Applies the flags of an instruction that only passes a value on.
    pub(super) fn apply_fast_math(&mut self, slots: &[Slot], written: ir::Flags) -> Slots {
        self.relax(slots, self.float_flags(written) & Flags::FAST_MATH)
    }

    /// Applies `nnan`, `ninf` or `nsz` to each float.
    fn relax(&mut self, slots: &[Slot], flags: Flags) -> Slots {
        let apply = |&slot: &Slot| match slot.ty {
            Scalar::Float(_) if !flags.is_empty() => {
                let result = self.compute(int::RESIZE, flags, slot.ty, &[slot]);
                self.inherit_origin(result, slot, false)
            }
            _ => slot,
        };
        slots.iter().map(apply).collect()
    }

    /// Applies a call's flags to its result, which is also poison if an argument breaks `nnan` or `ninf`.
    pub(super) fn apply_call_flags(&mut self, result: &[Slot], args: &[Slots], written: ir::Flags) -> Slots {
        let (result, args) = (self.apply_fast_math(result, written), args.concat());
        result.iter().map(|&slot| self.poison_if_arguments_break(slot, &args, written)).collect()
    }

    pub(super) fn poison_if_arguments_break(
        &mut self,
        result: Slot,
        args: &[Slot],
        written: ir::Flags,
    ) -> Slot {
        let has_promise = written.intersects(ir::Flags::NNAN | ir::Flags::NINF);
        args.iter().filter(|arg| has_promise && arg.ty.format().is_some()).fold(result, |result, &arg| {
            let checked = self.apply_fast_math(&[arg], written)[0];
            self.plain(float::INFECT, [checked, result])
        })
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, written: Written, a: Slot, b: Slot) -> Slot {
        let function = match op {
            BinaryOp::FAdd => float::ADD,
            BinaryOp::FSub => float::SUB,
            BinaryOp::FMul => float::MUL,
            BinaryOp::FDiv => float::DIV,
            _ => float::REM,
        };
        let flags = self.float_flags(written.flags);
        let result = self.compute(function, flags, a.ty, &[a, b]);
        let result = self.with_binary_error(result, op, written, [a, b]);
        let contracts = self.allows(written.flags, ir::Flags::CONTRACT);
        let passed = self.passed_operand(op, a, b);
        let result = match op {
            // Even a sum with zero can be fused, which keeps the sign of a product that underflows.
            BinaryOp::FAdd | BinaryOp::FSub if contracts => {
                self.contract_sum(result, [a, b], op == BinaryOp::FSub, flags)
            }
            _ if passed.is_some() => result,
            BinaryOp::FMul if contracts => self.contract_product(result, [a, b], flags),
            BinaryOp::FDiv if contracts => self.contract_quotient(result, [a, b], written.flags),
            _ => self.with_source(result, Source::Settled),
        };
        if matches!(op, BinaryOp::FAdd | BinaryOp::FSub) && !self.allows(written.flags, ir::Flags::REASSOC) {
            self.mark_strict_sum(result);
        }
        passed.map_or(result, |(operand, negates)| self.inherit_origin(result, operand, negates))
    }

    /// `llvm.fma`, or `llvm.fmuladd` if it may be split.
    pub(super) fn multiply_add(&mut self, written: Written, may_split: bool, operands: [Slot; 3]) -> Slot {
        let [a, b, c] = operands;
        let fused = self.compute(float::FMA, self.float_flags(written.flags), c.ty, &operands);
        let fused = self.with_intrinsic_error(fused, "fma", written, &operands);
        // An `fma` that multiplies by 1 or adds 0 is simplified to a sum or a product.
        let simplifies = self.unit_sign(a).or(self.unit_sign(b)).is_some() || self.is_zero(c);
        if !may_split && !simplifies {
            let contracts = self.allows(written.flags, ir::Flags::CONTRACT);
            return match contracts && self.are_widened([a, b]) {
                true => self.contract_dot(fused, c),
                false => self.with_source(fused, Source::Settled),
            };
        }
        let product = self.float_binary(BinaryOp::FMul, written, a, b);
        let split = self.float_binary(BinaryOp::FAdd, written, product, c);
        // Without `contract`, an `fma` is simplified only where that changes nothing.
        let is_fixed = !may_split && !self.allows(written.flags, ir::Flags::CONTRACT);
        let result = if is_fixed { fused } else { self.plain(int::EITHER, [fused, split]) };
        self.inherit_origin(result, split, false)
    }

    pub(super) fn negate(&mut self, value: Slot, written: ir::Flags) -> Slot {
        let result =
            self.compute(float::NEG, self.float_flags(written) & Flags::FAST_MATH, value.ty, &[value]);
        self.inherit_origin(result, value, true)
    }

    pub(super) fn extend_float(&mut self, value: Slot, written: ir::Flags, to: Scalar) -> Slot {
        let result = self.compute(float::CONVERT, self.float_flags(written), to, &[value]);
        self.contract_extension(result, value, written)
    }

    pub(super) fn truncate_float(&mut self, value: Slot, written: Written, to: Scalar) -> Slot {
        let flags = self.float_flags(written.flags);
        let nearest = self.compute(float::CONVERT, flags, to, &[value]);
        let mut result = self.with_fpmath(nearest, written, &[value]);
        // The hardware has no conversion from `double` to 16 bits. `afn` allows two, which round twice.
        if self.allows(written.flags, ir::Flags::AFN) && (value.ty.bits(), to.bits()) == (64, 16) {
            let single = self.compute(float::CONVERT, flags, Scalar::Float(Format::Single), &[value]);
            let twice = self.compute(float::CONVERT, flags, to, &[single]);
            result = self.plain(int::EITHER, [result, twice]);
        }
        self.contract_truncation(result, value, written.flags)
    }

    /// Notes how the `result` of a generic float intrinsic may be contracted with its users.
    pub(super) fn note_intrinsic(
        &mut self,
        name: &str,
        written: Written,
        result: Slot,
        args: &[Slot],
    ) -> Slot {
        match (name, args) {
            _ if !self.allows(written.flags, ir::Flags::CONTRACT) => result,
            ("sqrt", _) => self.with_source(result, Source::SquareRoot),
            // With a constant exponent it is a multiplication.
            ("ldexp", &[x, exponent]) if x.ty == result.ty => {
                let Some(bits) = self.known_bits(exponent) else { return result };
                let factor = self.float_constant(x.ty, scale(1.0, signed(bits, exponent.ty.bits())));
                let product = self.float_binary(BinaryOp::FMul, written, x, factor);
                self.inherit_origin(result, product, false)
            }
            _ => result,
        }
    }

    /// `llvm.arithmetic.fence`, through which nothing is contracted.
    pub(super) fn arithmetic_fence(&mut self, value: Slot) -> Slot {
        let copy = self.copy_of(value);
        self.with_source(copy, Source::Settled)
    }
}
