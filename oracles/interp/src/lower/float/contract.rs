//! `contract`: two instructions that both have the flag may be computed with one rounding.
//!
//! | Written | May be computed as |
//! |---|---|
//! | `a * b + c` | `fma(a, b, c)` |
//! | `(a + 1) * b`, if the sum is `ninf` | `fma(a, b, b)` |
//! | `a / sqrt(b)` | `a * rsq(b)`, which is a few ulps off |
//! | Two multiply-adds in a row, of widened 16-bit floats | `fdot2`, which has no bound |
//! | `fptrunc (fptrunc a)` | `fptrunc a` |
//! | `fpext (fptrunc a)`, if either is `ninf`; or under `reassoc` | `a` |
//!
//! The first instruction notes in its result's [`Origin`] how it came about. The second computes its
//! own result both ways, and allows anything from the one to the other. So `3 * 4 + 1` stays exact.
//!
//! An origin belongs to a slot, so it follows a value through vectors and structs for free. It is
//! handed on by whatever changes no more than the sign, such as `fneg`, `-0.0 - x` and `fpext`.

use rustc_hash::FxHashMap;
use wavecheck_ir::{self as ir, BinaryOp};

use super::liberties::BY_RECIPROCAL;
use crate::code::Slot;
use crate::lower::Lowerer;
use crate::scalar::rounded::Kind;
use crate::scalar::{Flags, float, int};
use crate::value::{Scalar, Value};

/// The origins of a function's floats, by row and type.
pub(in crate::lower) type Origins = FxHashMap<(u32, Scalar), Origin>;

/// How a float came about, as far as its users can make use of that.
#[derive(Clone, Copy, Default)]
pub(in crate::lower) struct Origin {
    pub(super) source: Source,
    /// Whether the float is the negation of what `source` describes.
    negated: bool,
    /// The type from which `fpext` widened it.
    pub(super) widened_from: Option<Scalar>,
    pub(super) truncation: Option<Truncation>,
    /// Whether it is a sum without `reassoc`.
    is_strict_sum: bool,
}

/// An `fptrunc` that a later cast may be merged with.
#[derive(Clone, Copy)]
pub(super) struct Truncation {
    pub wide: Slot,
    /// Whether the float has been negated since.
    negated: bool,
    /// With those that the function's attributes imply.
    pub flags: ir::Flags,
}

/// The instruction that last rounded a float.
#[derive(Clone, Copy, Default)]
pub(super) enum Source {
    /// It may be any: the float is from a PHI, a select, a load or a call. See [`super::escape`].
    #[default]
    Unknown,
    /// One whose rounding no compiler may skip.
    Settled,
    Product([Slot; 2]),
    /// The sum of a float and of 1 or -1, in either order. The second term may be subtracted.
    Increment {
        terms: [Slot; 2],
        subtracts: bool,
    },
    SquareRoot,
    /// A product of two widened 16-bit floats, plus something.
    HalfDot,
}

impl Origin {
    fn negated_if(mut self, condition: bool) -> Self {
        self.negated ^= condition;
        self.truncation.iter_mut().for_each(|truncation| truncation.negated ^= condition);
        self
    }
}

/// Whether an `fptrunc` and an `fpext` with these flags may cancel. That removes an overflow as well
/// as a rounding, so `contract` is not enough unless `ninf` rules the overflow out.
pub(super) fn casts_cancel(first: ir::Flags, second: ir::Flags) -> bool {
    let (both, either) = (first & second, first | second);
    both.contains(ir::Flags::REASSOC)
        || (both.contains(ir::Flags::CONTRACT) && either.contains(ir::Flags::NINF))
}

/// The rewrites. Each takes the `result` as written, and returns it with a wider bound.
impl Lowerer<'_> {
    pub(super) fn contract_sum(
        &mut self,
        sum: Slot,
        terms: [Slot; 2],
        subtracts: bool,
        flags: Flags,
    ) -> Slot {
        let ([a, b], mut result, mut dot_addend) = (terms, sum, None);
        for (term, addend, [negate_term, negate_addend]) in
            [(a, b, [false, subtracts]), (b, a, [subtracts, false])]
        {
            result = self.loosen_if_escaped(result, [term, addend], Kind::Product);
            let Origin { source: Source::Product(factors), negated, .. } = self.origin(term) else {
                continue;
            };
            let [x, y] = factors.map(|factor| self.convert(factor, sum.ty, flags));
            let operands =
                [self.negate_if(negated != negate_term, x), y, self.negate_if(negate_addend, addend)];
            let fused = self.compute(float::FMA, flags, sum.ty, &operands);
            result = self.plain(int::EITHER, [fused, result]);
            if self.are_widened(factors) && !dot_addend.is_some_and(|other| self.is_half_dot(other)) {
                dot_addend = Some(addend);
            }
        }
        let is_increment = flags.contains(Flags::NINF) && self.unit_sign(a).or(self.unit_sign(b)).is_some();
        let source = match dot_addend {
            Some(addend) => return self.contract_dot(result, addend),
            None if is_increment => Source::Increment { terms, subtracts },
            // `x + x` is `x * 2`, which does not overflow once it is fused.
            None if a == b && !subtracts => Source::Product([a, self.float_constant(a.ty, 2.0)]),
            None => Source::Settled,
        };
        self.with_source(result, source)
    }

    /// For a sum of `addend` and a product of widened 16-bit floats.
    pub(super) fn contract_dot(&mut self, result: Slot, addend: Slot) -> Slot {
        let result =
            if self.is_half_dot(addend) { self.unbounded(result, ir::Flags::empty()) } else { result };
        self.with_source(result, Source::HalfDot)
    }

    pub(super) fn contract_product(&mut self, mut result: Slot, factors: [Slot; 2], flags: Flags) -> Slot {
        let ([a, b], ty) = (factors, result.ty);
        for (sum, factor) in [(a, b), (b, a)] {
            let Origin { source: Source::Increment { terms, subtracts }, negated, .. } = self.origin(sum)
            else {
                continue;
            };
            let [x, y] = terms.map(|term| self.convert(term, ty, flags));
            let (y, factor) = (self.negate_if(subtracts, y), self.negate_if(negated, factor));
            let [x, unit] = if self.unit_sign(y).is_some() { [x, y] } else { [y, x] };
            let addend = self.negate_if(self.unit_sign(unit) == Some(true), factor);
            let distributed = self.compute(float::FMA, flags, ty, &[x, factor, addend]);
            result = self.plain(int::EITHER, [result, distributed]);
        }
        self.with_source(result, Source::Product(factors))
    }

    pub(super) fn contract_quotient(
        &mut self,
        result: Slot,
        [dividend, divisor]: [Slot; 2],
        written: ir::Flags,
    ) -> Slot {
        let result = match self.origin(divisor).source {
            Source::SquareRoot => self.with_error(result, BY_RECIPROCAL, written, &[dividend, divisor]),
            _ => self.loosen_if_escaped(result, [divisor; 2], Kind::SquareRoot),
        };
        // A division by a power of two is a multiplication.
        let is_power_of_two = |x: &f64| x.is_normal() && x.to_bits() << 12 == 0;
        let source = match self.known_float(divisor).filter(is_power_of_two) {
            Some(x) => Source::Product([dividend, self.float_constant(divisor.ty, x.recip())]),
            None => Source::Settled,
        };
        self.with_source(result, source)
    }

    pub(super) fn contract_extension(&mut self, mut result: Slot, narrow: Slot, written: ir::Flags) -> Slot {
        let mut origin = self.origin(narrow);
        origin.widened_from.get_or_insert(narrow.ty);
        let flags = written | self.scope.fast_math;
        if flags.intersects(ir::Flags::CONTRACT | ir::Flags::REASSOC) {
            result = self.loosen_if_escaped(result, [narrow; 2], Kind::Truncation);
        }
        if let Some(truncation) = origin.truncation.filter(|earlier| casts_cancel(earlier.flags, flags)) {
            result = self.or_untruncated(result, truncation, written);
            // With the pair gone, the users see what was truncated.
            origin = self.origin(truncation.wide).negated_if(truncation.negated);
        }
        self.with_origin(result, origin)
    }

    pub(super) fn contract_truncation(&mut self, mut result: Slot, wide: Slot, written: ir::Flags) -> Slot {
        let (origin, ty) = (self.origin(wide), result.ty);
        // It undoes an `fpext`.
        if origin.widened_from == Some(ty) {
            return self.with_origin(result, Origin { widened_from: None, ..origin });
        }
        let merges = self.allows(written, ir::Flags::CONTRACT | ir::Flags::REASSOC);
        let is_narrow = |factor: Slot| match (self.known_float(factor), ty.format()) {
            (Some(x), Some(format)) => x.is_nan() || format.decode(format.encode(x)) == x,
            _ => factor.ty == ty || self.origin(factor).widened_from == Some(ty),
        };
        let source = match origin.source {
            // A wide product of narrow factors, truncated, is their narrow product.
            Source::Product(factors) if factors.into_iter().all(is_narrow) => origin.source,
            _ => Source::Settled,
        };
        if let Some(earlier) = origin.truncation.filter(|_| merges) {
            result = self.or_untruncated(result, earlier, written);
        }
        let flags = written | self.scope.fast_math;
        let truncation = merges.then_some(Truncation { wide, negated: false, flags });
        self.with_origin(result, Origin { source, negated: origin.negated, truncation, ..Origin::default() })
    }

    /// The result of a cast, or what it would be without an earlier truncation.
    fn or_untruncated(&mut self, result: Slot, truncation: Truncation, written: ir::Flags) -> Slot {
        let direct = self.convert(truncation.wide, result.ty, self.float_flags(written));
        let direct = self.negate_if(truncation.negated, direct);
        self.plain(int::EITHER, [result, direct])
    }

    fn convert(&mut self, value: Slot, ty: Scalar, flags: Flags) -> Slot {
        if value.ty == ty { value } else { self.compute(float::CONVERT, flags, ty, &[value]) }
    }

    fn negate_if(&mut self, condition: bool, value: Slot) -> Slot {
        if condition { self.plain(float::NEG, [value]) } else { value }
    }
}

/// Origins, and the constants that matter to them.
impl Lowerer<'_> {
    pub(super) fn origin(&self, value: Slot) -> Origin {
        self.scope.origins.get(&(value.row, value.ty)).copied().unwrap_or_default()
    }

    pub(super) fn with_source(&mut self, result: Slot, source: Source) -> Slot {
        self.with_origin(result, Origin { source, ..Origin::default() })
    }

    /// Gives `result` the origin of `from`, which it equals but perhaps for the sign.
    pub(in crate::lower) fn inherit_origin(&mut self, result: Slot, from: Slot, negates: bool) -> Slot {
        self.with_origin(result, self.origin(from).negated_if(negates))
    }

    fn with_origin(&mut self, result: Slot, origin: Origin) -> Slot {
        // A constant's slot is shared with other uses of the same number.
        let result = match origin.source {
            _ if self.known(result).is_none() => result,
            Source::Unknown | Source::Settled if origin.truncation.is_none() => return result,
            _ => self.copy_of(result),
        };
        self.scope.origins.insert((result.row, result.ty), origin);
        result
    }

    pub(super) fn mark_strict_sum(&mut self, sum: Slot) {
        if self.known(sum).is_none() {
            self.scope.origins.entry((sum.row, sum.ty)).or_default().is_strict_sum = true;
        }
    }

    pub(super) fn is_strict_sum(&self, value: Slot) -> bool {
        self.origin(value).is_strict_sum
    }

    pub(super) fn are_widened(&self, factors: [Slot; 2]) -> bool {
        factors.iter().all(|&factor| self.origin(factor).widened_from.is_some_and(|ty| ty.bits() == 16))
    }

    fn is_half_dot(&self, value: Slot) -> bool {
        matches!(self.origin(value).source, Source::HalfDot)
    }

    /// For an operation that a constant reduces to a copy or a negation, such as `x * -1.0`: the other
    /// operand, and whether it is negated.
    pub(super) fn passed_operand(&self, op: BinaryOp, a: Slot, b: Slot) -> Option<(Slot, bool)> {
        let times_unit = |x, unit| self.unit_sign(unit).map(|negates| (x, negates));
        match op {
            BinaryOp::FAdd | BinaryOp::FSub if self.is_zero(b) => Some((a, false)),
            BinaryOp::FAdd | BinaryOp::FSub if self.is_zero(a) => Some((b, op == BinaryOp::FSub)),
            BinaryOp::FMul => times_unit(a, b).or(times_unit(b, a)),
            BinaryOp::FDiv => times_unit(a, b),
            _ => None,
        }
    }

    pub(super) fn is_zero(&self, value: Slot) -> bool {
        self.known_float(value) == Some(0.0)
    }

    /// For the constants 1 and -1, whether it is the negative one.
    pub(super) fn unit_sign(&self, value: Slot) -> Option<bool> {
        self.known_float(value).filter(|x| x.abs() == 1.0).map(|x| x < 0.0)
    }

    fn known_float(&self, value: Slot) -> Option<f64> {
        Some(value.ty.format()?.decode(self.known_bits(value)?))
    }

    pub(super) fn float_constant(&mut self, ty: Scalar, x: f64) -> Slot {
        self.constant(ty, Value::exact(ty.format().map_or(0, |format| format.encode(x))))
    }
}
