//! Float instructions, with the liberties that flags and attributes give a compiler.
//!
//! `nnan`, `ninf` and `nsz` concern one instruction, and become [`Flags`] of its operation. So do
//! `reassoc`, `arcp` and `afn`, which make a result approximate. `contract` lets a compiler skip a
//! rounding between two instructions, and has two modules of its own: [`contract`] for a value that
//! goes straight from one to the other, and [`escape`] for one that takes a longer way.

mod contract;
mod environment;
mod escape;

use wavecheck_ir::{self as ir, BinaryOp};

pub(super) use self::contract::Origins;
use self::contract::Source;
pub(super) use self::environment::{
    denormal_attributes, fast_math_attributes, mode_changes, mode_field, reachable,
};
pub(super) use self::escape::{Escapes, has_escapes};
use super::{Lowerer, Slots};
use crate::code::Slot;
use crate::format::{Format, scale};
use crate::scalar::{Flags, float, int};
use crate::value::{Scalar, signed};

const REASSOC_OR_AFN: ir::Flags = ir::Flags::REASSOC.union(ir::Flags::AFN);

/// The correctly rounded intrinsics that some flags make approximate, with those flags. No flag lets
/// the others, such as `floor` and `minnum`, return another number.
const INTRINSIC_LIBERTIES: [(&str, ir::Flags); 5] = [
    ("sqrt", REASSOC_OR_AFN),
    ("fma", REASSOC_OR_AFN),
    ("fmuladd", REASSOC_OR_AFN),
    ("ldexp", ir::Flags::REASSOC),
    ("modf", ir::Flags::AFN),
];

/// What is written on a float instruction.
#[derive(Clone, Copy)]
pub(super) struct Written {
    pub flags: ir::Flags,
    pub has_fpmath: bool,
}

impl Written {
    pub fn on(inst: &ir::Inst) -> Self {
        Self { flags: inst.flags, has_fpmath: inst.metadata.has("fpmath") }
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

    /// [`Self::float_flags`], and approximate under `!fpmath` or any of the `liberties`.
    fn rounding_flags(&self, written: Written, liberties: ir::Flags) -> Flags {
        let is_approximate = written.has_fpmath || self.allows(written.flags, liberties);
        self.float_flags(written.flags) | if is_approximate { Flags::APPROXIMATE } else { Flags::empty() }
    }

    /// The flags of a generic float intrinsic, named without `llvm.`.
    pub(super) fn intrinsic_flags(&self, name: &str, written: Written) -> Flags {
        match INTRINSIC_LIBERTIES.iter().find(|&&(other, _)| other == name) {
            Some(&(_, liberties)) => self.rounding_flags(written, liberties),
            None if name == "is.fpclass" => self.class_flags(),
            None => self.float_flags(written.flags),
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
        let mut result = self.apply_fast_math(result, written);
        if written.intersects(ir::Flags::NNAN | ir::Flags::NINF) {
            for &arg in args.iter().flatten().filter(|arg| arg.ty.format().is_some()) {
                let checked = self.apply_fast_math(&[arg], written)[0];
                for slot in &mut result {
                    *slot = self.plain(float::INFECT, [checked, *slot]);
                }
            }
        }
        result
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, written: Written, a: Slot, b: Slot) -> Slot {
        let (function, liberties) = match op {
            BinaryOp::FAdd => (float::ADD, ir::Flags::REASSOC),
            BinaryOp::FSub => (float::SUB, ir::Flags::REASSOC),
            BinaryOp::FMul => (float::MUL, ir::Flags::REASSOC),
            BinaryOp::FDiv => (float::DIV, REASSOC_OR_AFN | ir::Flags::ARCP),
            _ => (float::REM, REASSOC_OR_AFN | ir::Flags::ARCP),
        };
        let flags = self.rounding_flags(written, liberties);
        let result = self.compute(function, flags, a.ty, &[a, b]);
        let contracts = self.allows(written.flags, ir::Flags::CONTRACT);
        let passed = self.passed_operand(op, a, b);
        let result = match op {
            // Even a sum with zero can be fused, which keeps the sign of a product that underflows.
            BinaryOp::FAdd | BinaryOp::FSub if contracts => {
                self.contract_sum(result, [a, b], op == BinaryOp::FSub, flags)
            }
            _ if passed.is_some() => result,
            BinaryOp::FMul if contracts => self.contract_product(result, [a, b], flags),
            BinaryOp::FDiv if contracts => self.contract_quotient(result, [a, b]),
            _ => self.with_source(result, Source::Settled),
        };
        passed.map_or(result, |(operand, negates)| self.inherit_origin(result, operand, negates))
    }

    /// `llvm.fma`, or `llvm.fmuladd` if it may be split.
    pub(super) fn multiply_add(&mut self, written: Written, may_split: bool, operands: [Slot; 3]) -> Slot {
        let [a, b, c] = operands;
        let flags = self.intrinsic_flags(if may_split { "fmuladd" } else { "fma" }, written);
        let fused = self.compute(float::FMA, flags, c.ty, &operands);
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
        let flags = self.rounding_flags(written, ir::Flags::empty());
        let mut result = self.compute(float::CONVERT, flags, to, &[value]);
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
