//! Which float operations need not be correctly rounded, and by how much they may be off.

use wavecheck_ir::{self as ir, BinaryOp, FuncId, Module};

use super::Written;
use crate::code::Slot;
use crate::lower::Lowerer;
use crate::scalar::accuracy::Model::{
    FastExponential, FastLogarithm, FastPower, Power, Regrouped, Relaxed, Sum, Trigonometric, Ulps,
};
use crate::scalar::accuracy::{Model, WITH_ERROR};
use crate::value::{Scalar, Value};

/// A model, with its number of ulps.
pub(in crate::lower) type Accuracy = (Model, u32);

/// A quotient or a root by way of a reciprocal: OpenCL's 2.5 ulps for a division, and one more rounding.
pub(in crate::lower) const BY_RECIPROCAL: Accuracy = (Relaxed, 4);

/// What a generic intrinsic may be off by as it is, and under `afn`. No flag lets those that are not listed,
/// such as `floor` and `minnum`, return another number.
const INTRINSICS: [(&[&str], Option<Accuracy>, Option<Accuracy>); 9] = [
    (&["exp", "exp2", "exp10"], Some((Ulps, 3)), Some((FastExponential, 3))),
    (&["log", "log2", "log10"], Some((Ulps, 3)), Some((FastLogarithm, 3))),
    (&["sin", "cos", "sincos"], Some((Trigonometric, 4)), Some((Trigonometric, 4))),
    (&["tan", "tanh"], Some((Ulps, 5)), Some((Relaxed, 8192))),
    (&["pow"], Some((Power, 16)), Some((FastPower, 16))),
    (&["powi"], Some((FastPower, 16)), Some((FastPower, 16))),
    (&["sqrt"], None, Some(BY_RECIPROCAL)),
    (&["fma", "fmuladd"], None, Some((Sum, 2))),
    (&["ldexp"], None, None),
];

/// A compiler is taken to regroup sums of up to this many terms at a time, or of as many as the code has.
const LEAST_REGROUPED_TERMS: u32 = 32;

/// The most terms that one sum can have once `reassoc` has let a compiler gather them.
pub(in crate::lower) fn regrouped_terms(module: &Module, functions: &[FuncId]) -> u32 {
    let count = |function: &ir::Function| {
        let implied = super::fast_math_attributes(&function.attrs);
        let sums = function.insts().map(|inst| &function[inst]).filter(|inst| {
            (inst.flags | implied).contains(ir::Flags::REASSOC)
                && matches!(
                    inst.op,
                    ir::Op::Binary { op: BinaryOp::FAdd | BinaryOp::FSub, .. } | ir::Op::Call(_)
                )
        });
        let lanes = |operand| module.types.vector_len(module.type_of(function, operand)).map_or(1, u64::from);
        sums.map(|inst| inst.op.operands().into_iter().map(lanes).max().unwrap_or(1)).sum::<u64>()
    };
    let terms = functions.iter().map(|&id| count(&module[id])).sum::<u64>();
    terms.clamp(LEAST_REGROUPED_TERMS.into(), u32::MAX.into()) as u32
}

impl Lowerer<'_> {
    /// Widens `nearest`, the correctly rounded result of some operands, by an error.
    pub(in crate::lower) fn with_error(
        &mut self,
        nearest: Slot,
        (model, ulps): Accuracy,
        written: ir::Flags,
        operands: &[Slot],
    ) -> Slot {
        let numbers = [self.number(Scalar::I32, model as u8), self.number(Scalar::I32, ulps)];
        let operands = [&numbers, &operands[..operands.len().min(3)], &[nearest]].concat();
        self.compute(WITH_ERROR, self.float_flags(written), nearest.ty, &operands)
    }

    /// A result that may be anything.
    pub(super) fn unbounded(&mut self, result: Slot, written: ir::Flags) -> Slot {
        let anything = self.constant(result.ty, Value::UNDEF);
        let result = self.plain(crate::scalar::int::EITHER, [result, anything]);
        self.apply_fast_math(&[result], written)[0]
    }

    pub(super) fn with_fpmath(&mut self, nearest: Slot, written: Written, operands: &[Slot]) -> Slot {
        written.fpmath.map_or(nearest, |ulps| self.with_error(nearest, (Ulps, ulps), written.flags, operands))
    }

    /// Adds the error that the flags and metadata of `fadd`, `fdiv` and their kin allow.
    pub(super) fn with_binary_error(
        &mut self,
        nearest: Slot,
        op: BinaryOp,
        written: Written,
        operands: [Slot; 2],
    ) -> Slot {
        let is_sum = matches!(op, BinaryOp::FAdd | BinaryOp::FSub);
        let is_fast = self.allows(written.flags, ir::Flags::AFN | ir::Flags::ARCP);
        let regroups = self.allows(written.flags, ir::Flags::REASSOC);
        let result = self.with_fpmath(nearest, written, &operands);
        match op {
            // A remainder jumps by the whole divisor when its quotient is off by an ulp.
            BinaryOp::FRem if is_fast || regroups || written.fpmath.is_some() => {
                self.unbounded(result, written.flags)
            }
            _ if regroups => self.regrouped(result, is_sum, written.flags, &operands),
            BinaryOp::FDiv if is_fast => self.with_error(result, BY_RECIPROCAL, written.flags, &operands),
            _ => result,
        }
    }

    /// Adds the error that a generic intrinsic has, named without `llvm.`.
    pub(in crate::lower) fn with_intrinsic_error(
        &mut self,
        nearest: Slot,
        name: &str,
        written: Written,
        operands: &[Slot],
    ) -> Slot {
        let is_fast = self.allows(written.flags, ir::Flags::AFN);
        let Some(&(_, plain, fast)) = INTRINSICS.iter().find(|(names, ..)| names.contains(&name)) else {
            return if name == "modf" && is_fast { self.unbounded(nearest, written.flags) } else { nearest };
        };
        let regroups = self.allows(written.flags, ir::Flags::REASSOC);
        let mut result = self.with_fpmath(nearest, written, operands);
        if let Some(accuracy) = if is_fast || regroups { fast } else { plain } {
            result = self.with_error(result, accuracy, written.flags, operands);
        }
        if regroups {
            self.regrouped(result, name.starts_with("fm"), written.flags, operands)
        } else {
            result
        }
    }

    /// Adds the error of `reassoc`.
    fn regrouped(&mut self, result: Slot, is_sum: bool, written: ir::Flags, operands: &[Slot]) -> Slot {
        // LLVM has looked through sums that lack the flag, whose terms may be far larger than they are.
        if operands.iter().any(|&operand| self.is_strict_sum(operand)) {
            return self.unbounded(result, written);
        }
        // `exp(a) * exp(b)` may become `exp(a + b)`, whose error grows with the logarithm of the result.
        let product_ulps = if result.ty.bits() == 64 {
            512
        } else if result.ty.bits() == 32 {
            64
        } else {
            16
        };
        let accuracy = if is_sum { (Sum, self.regrouped_terms) } else { (Regrouped, product_ulps) };
        self.with_error(result, accuracy, written, operands)
    }

    /// Adds the error of an `llvm.amdgcn` intrinsic that may not stay the one instruction that it names.
    pub(in crate::lower) fn with_instruction_error(
        &mut self,
        nearest: Slot,
        name: &str,
        written: ir::Flags,
        operands: &[Slot],
    ) -> Slot {
        let may_merge =
            self.allows(written, ir::Flags::CONTRACT | ir::Flags::AFN | ir::Flags::ARCP | ir::Flags::REASSOC);
        let accuracy = match name {
            "fdiv.fast" => BY_RECIPROCAL,
            // A reciprocal and a root may become `rsq`.
            "rcp" if may_merge => BY_RECIPROCAL,
            // LLVM folds these with the host's own functions.
            "sin" | "cos" => return self.with_error(nearest, (Trigonometric, 1), written, operands),
            _ => return nearest,
        };
        self.with_error(nearest, accuracy, written, operands)
    }
}
