//! Float instructions, with the liberties that flags and attributes give a compiler.

use wavecheck_ir::{self as ir, Attributes, BinaryOp};

use super::{Lowerer, Slots};
use crate::code::Slot;
use crate::scalar::{Flags, float, int};
use crate::value::Scalar;

/// A result that a user with the `contract` flag may compute together with its own.
#[derive(Clone, Copy)]
pub(super) enum Contractible {
    Product {
        factors: [Slot; 2],
        negated: bool,
    },
    SquareRoot,
    /// A 16-bit float, widened.
    Widened,
    /// A product of two such floats, plus something.
    HalfDot,
}

/// The fast-math flags that a function's attributes imply.
pub(super) fn fast_math_attributes(attributes: &Attributes) -> ir::Flags {
    let implied = [
        ("unsafe-fp-math", ir::Flags::FAST - ir::Flags::NNAN - ir::Flags::NINF),
        ("no-nans-fp-math", ir::Flags::NNAN),
        ("no-infs-fp-math", ir::Flags::NINF),
        ("no-signed-zeros-fp-math", ir::Flags::NSZ),
        ("approx-func-fp-math", ir::Flags::AFN),
    ];
    implied
        .into_iter()
        .filter(|(key, _)| attributes.get(key) == Some("true"))
        .map(|(_, flags)| flags)
        .collect()
}

/// The denormals that a function's attributes allow to be flushed.
pub(super) fn denormal_attributes(attributes: &Attributes) -> Flags {
    let flushes = |mode: &str| ["preserve", "positive", "dynamic"].iter().any(|word| mode.contains(word));
    // LLVM 23 writes `denormal_fpenv(ieee, float: preservesign)`.
    let (others, single) = match attributes.get("denormal_fpenv") {
        Some(modes) => modes.split_once("float").map_or((Some(modes), None), |(a, b)| (Some(a), Some(b))),
        None => (attributes.get("denormal-fp-math"), attributes.get("denormal-fp-math-f32")),
    };
    let mut flags = Flags::empty();
    flags.set(Flags::FLUSH_OTHERS, others.is_some_and(flushes));
    flags.set(Flags::FLUSH_SINGLE, single.or(others).is_some_and(flushes));
    flags
}

/// What a write to a field of a hardware register can do to float results, if that is all it does.
pub(super) fn mode_field(field: u128) -> Option<Flags> {
    const MODE: u128 = 1;
    let (register, first_bit) = (field & 63, field >> 6 & 31);
    match (register, first_bit, first_bit + (field >> 11)) {
        (MODE, _, ..4) => Some(Flags::APPROXIMATE),
        (MODE, 23, 23) => Some(Flags::SATURATE),
        _ => None,
    }
}

/// What a module's writes to MODE can do to float results. They are taken to apply everywhere.
pub(super) fn mode_changes(module: &ir::Module) -> Flags {
    let change = |call: &ir::Call| match module.intrinsic(call)? {
        "llvm.set.rounding" => Some(Flags::APPROXIMATE),
        "llvm.amdgcn.s.setreg" => mode_field(module.as_uint(call.args.first()?.value)?),
        _ => None,
    };
    if ["llvm.set.rounding", "llvm.amdgcn.s.setreg"].iter().all(|name| module.function_named(name).is_none())
    {
        return Flags::empty();
    }
    module
        .definitions()
        .flat_map(|(_, function)| function.calls())
        .filter_map(|(_, call)| change(call))
        .collect()
}

impl Lowerer<'_> {
    /// The flags of a float operation that is correctly rounded, unless it may be reassociated.
    pub(super) fn float_flags(&self, written: ir::Flags) -> Flags {
        let pairs =
            [(ir::Flags::NNAN, Flags::NNAN), (ir::Flags::NINF, Flags::NINF), (ir::Flags::NSZ, Flags::NSZ)];
        let flags = pairs.into_iter().filter(|&(flag, _)| self.allows(written, flag)).map(|(_, flag)| flag);
        flags.collect::<Flags>() | self.scope.flush | self.mode_changes
    }

    /// [`Self::float_flags`], and approximate if any of the `liberties` is allowed.
    pub(super) fn float_flags_with(&self, written: ir::Flags, liberties: ir::Flags) -> Flags {
        self.float_flags(written)
            | if self.allows(written, liberties) { Flags::APPROXIMATE } else { Flags::empty() }
    }

    pub(super) fn allows(&self, written: ir::Flags, any_of: ir::Flags) -> bool {
        (written | self.scope.fast_math).intersects(any_of)
    }

    /// Applies the flags of an instruction that only passes a value on.
    pub(super) fn apply_fast_math(&mut self, slots: &[Slot], written: ir::Flags) -> Slots {
        let flags = self.float_flags(written) & Flags::FAST_MATH;
        let apply = |&slot: &Slot| match slot.ty {
            Scalar::Float(_) if !flags.is_empty() => self.compute(int::RESIZE, flags, slot.ty, &[slot]),
            _ => slot,
        };
        slots.iter().map(apply).collect()
    }

    pub(super) fn float_binary(
        &mut self,
        op: BinaryOp,
        written: ir::Flags,
        has_fpmath: bool,
        a: Slot,
        b: Slot,
    ) -> Slot {
        let contracts = self.allows(written, ir::Flags::CONTRACT);
        let (function, liberties) = match op {
            BinaryOp::FAdd => (float::ADD, ir::Flags::REASSOC),
            BinaryOp::FSub => (float::SUB, ir::Flags::REASSOC),
            BinaryOp::FMul => (float::MUL, ir::Flags::REASSOC),
            BinaryOp::FDiv => (float::DIV, ir::Flags::REASSOC | ir::Flags::ARCP | ir::Flags::AFN),
            _ => (float::REM, ir::Flags::REASSOC | ir::Flags::ARCP | ir::Flags::AFN),
        };
        let mut flags = self.float_flags_with(written, liberties);
        let divides_by_root =
            op == BinaryOp::FDiv && matches!(self.contractible(b), Some(Contractible::SquareRoot));
        if has_fpmath || (contracts && divides_by_root) {
            flags |= Flags::APPROXIMATE;
        }
        let is_sum = contracts && matches!(op, BinaryOp::FAdd | BinaryOp::FSub);
        let dot_addend =
            [(a, b), (b, a)].into_iter().find_map(|(term, addend)| match self.contractible(term) {
                Some(Contractible::Product { factors, .. }) if is_sum && self.are_widened(factors) => {
                    Some(addend)
                }
                _ => None,
            });
        flags |= self.dot_liberty(dot_addend);
        let mut result = self.compute(function, flags, a.ty, &[a, b]);
        match op {
            BinaryOp::FMul if contracts => {
                self.mark_contractible(result, Contractible::Product { factors: [a, b], negated: false });
            }
            _ if is_sum => {
                let subtracts = op == BinaryOp::FSub;
                for fused in [
                    self.fuse([a, b], [false, subtracts], flags),
                    self.fuse([b, a], [subtracts, false], flags),
                ] {
                    result = fused.map_or(result, |fused| self.plain(int::EITHER, [fused, result]));
                }
            }
            _ => {}
        }
        dot_addend.inspect(|_| self.mark_contractible(result, Contractible::HalfDot));
        result
    }

    /// `llvm.fma`, or `llvm.fmuladd` if it may be split.
    pub(super) fn multiply_add(&mut self, written: ir::Flags, may_split: bool, operands: [Slot; 3]) -> Slot {
        let [a, b, c] = operands;
        let dot_addend = (self.allows(written, ir::Flags::CONTRACT) && self.are_widened([a, b])).then_some(c);
        let flags = self.float_flags_with(written, ir::Flags::REASSOC) | self.dot_liberty(dot_addend);
        let mut result = self.compute(float::FMA, flags, c.ty, &operands);
        if may_split {
            let product = self.compute(float::MUL, flags, c.ty, &[a, b]);
            let unfused = self.compute(float::ADD, flags, c.ty, &[product, c]);
            result = self.plain(int::EITHER, [result, unfused]);
        }
        dot_addend.inspect(|_| self.mark_contractible(result, Contractible::HalfDot));
        result
    }

    fn are_widened(&self, factors: [Slot; 2]) -> bool {
        factors.iter().all(|&factor| matches!(self.contractible(factor), Some(Contractible::Widened)))
    }

    /// Two such multiply-adds in a row may contract to a `v_dot2`, whose rounding is open.
    fn dot_liberty(&self, addend: Option<Slot>) -> Flags {
        match addend.and_then(|addend| self.contractible(addend)) {
            Some(Contractible::HalfDot) => Flags::APPROXIMATE,
            _ => Flags::empty(),
        }
    }

    pub(super) fn negate(&mut self, value: Slot, written: ir::Flags) -> Slot {
        let result =
            self.compute(float::NEG, self.float_flags(written) & Flags::FAST_MATH, value.ty, &[value]);
        match self.contractible(value) {
            Some(Contractible::Product { factors, negated }) => {
                self.mark_contractible(result, Contractible::Product { factors, negated: !negated });
            }
            Some(other) => self.mark_contractible(result, other),
            None => {}
        }
        result
    }

    pub(super) fn extend_float(&mut self, value: Slot, written: ir::Flags, to: Scalar) -> Slot {
        let result = self.compute(float::CONVERT, self.float_flags(written), to, &[value]);
        let origin = self.contractible(value).or((value.ty.bits() == 16).then_some(Contractible::Widened));
        origin.inspect(|&origin| self.mark_contractible(result, origin));
        result
    }

    pub(super) fn mark_contractible(&mut self, result: Slot, origin: Contractible) {
        // A constant's slot is shared with other uses of the same number.
        if self.known(result).is_none() {
            self.scope.contractible.insert(result.row, origin);
        }
    }

    fn contractible(&self, value: Slot) -> Option<Contractible> {
        self.scope.contractible.get(&value.row).copied()
    }

    /// The sum of two terms, each perhaps negated, with one rounding, if the first is a product.
    fn fuse(&mut self, [product, addend]: [Slot; 2], negate: [bool; 2], flags: Flags) -> Option<Slot> {
        let Contractible::Product { factors, negated } = self.contractible(product)? else { return None };
        let ty = addend.ty;
        let [a, b] =
            factors.map(|x| if x.ty == ty { x } else { self.compute(float::CONVERT, flags, ty, &[x]) });
        let [a, c] = [(a, negated != negate[0]), (addend, negate[1])]
            .map(|(x, negate)| if negate { self.plain(float::NEG, [x]) } else { x });
        Some(self.compute(float::FMA, flags, ty, &[a, b, c]))
    }
}
