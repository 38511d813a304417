//! How each target adds products to an accumulator.
//!
//! These are models fitted to measurements, described in `docs/numerics.md`. Values travel as
//! `f64`, which holds every product and every aligned partial sum exactly.

use wavecheck_isa::matrix::{Element, MatrixOp, Modifiers};
use wavecheck_isa::{Arch, Features, Target};

use crate::real::{exponent_of, power_of_two};
use crate::{Format, Overflow, ProductMode, Rounding};

/// An element of A or B.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Factor {
    pub value: f64,
    /// The exponent that adders align by: for a subnormal, that of the smallest normal number.
    pub exponent: i32,
}

/// Two factors to be multiplied.
pub(crate) type Term = [Factor; 2];

/// The alignment exponent of a zero, below that of any other product.
const NO_EXPONENT: i32 = -900;

/// The NaN of an invalid operation, and the one that RDNA gives for a NaN factor, as f32.
const INVALID_NAN: u64 = 0xffc0_0000;
const FACTOR_NAN: u64 = 0xffc0_0a3d;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Model {
    FusedChain,
    /// gfx908: an exact sum, rounded once.
    ExactSum,
    /// gfx90a: a tree of f32 additions that flush subnormals.
    FlushingTree,
    /// gfx942: products are cut to a common grid.
    Truncating,
    /// CDNA3 with 8-bit floats: the same, for even and odd products apart.
    TruncatingEvenOdd,
    /// gfx1100: terms of the other sign than C are complemented, not negated.
    OnesComplement,
    /// gfx1201: products are floored in pairs.
    FlooringPairs,
    /// No measurements: a sum in f64, rounded once.
    Unknown,
}

/// The arithmetic of one float instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Adder {
    arch: Arch,
    input: Element,
    result: Format,
    model: Model,
    /// How many products go into one step.
    group: usize,
    /// Whether the model was fitted to measurements of such an instruction.
    pub is_measured: bool,
}

/// Computes `a[0] * b[0] + a[1] * b[1] + c` as `v_dot2_f32_f16` and `v_dot2_f32_bf16` do. The low
/// half of `a` and `b` is their first element.
pub fn dot2(target: Target, element: Element, a: u32, b: u32, c: f32) -> f32 {
    let format = Format::of(element).unwrap_or(Format::F16);
    let pairs = [0, 16].map(|shift| [a, b].map(|pair| u64::from(pair >> shift)));
    let arch = target.arch();
    if arch == Arch::Rdna3 {
        let (model, mode) = (Model::OnesComplement, ProductMode::default());
        let adder = Adder { arch, input: element, result: Format::F32, model, group: 2, is_measured: true };
        return adder.sum(c.into(), &pairs.map(|pair| pair.map(|bits| adder.factor(format, bits, mode))), mode)
            as f32;
    }
    let flushes = target.has(Features::FLUSHING_DOTS);
    let read = |bits| format.decode(if flushes { format.flush(bits) } else { bits }) as f32;
    let settle = |sum: f32| if flushes { flush(sum.into()) as f32 } else { sum };
    pairs.into_iter().fold(settle(c), |sum, [a, b]| settle(read(a).mul_add(read(b), sum)))
}

impl Adder {
    /// `None` for an integer instruction.
    pub fn of(op: &MatrixOp, modifiers: &Modifiers) -> Option<Self> {
        let (arch, input) = (op.arch, op.elements(modifiers)[0]);
        let per_lane = (op.shape.m * op.shape.k * op.shape.blocks / 64) as usize;
        let (model, group) = match (arch, input) {
            (_, Element::F32 | Element::F64) => (Model::FusedChain, 1),
            (Arch::Cdna1, _) => (Model::ExactSum, per_lane),
            (Arch::Cdna2, _) => (Model::FlushingTree, per_lane),
            (Arch::Cdna3, Element::Xf32) => (Model::Truncating, 4),
            (Arch::Cdna3, Element::F16 | Element::Bf16) => (Model::Truncating, 8),
            (Arch::Cdna3, _) => (Model::TruncatingEvenOdd, 16),
            (Arch::Rdna3, _) => (Model::OnesComplement, 2),
            (Arch::Rdna4, Element::F16 | Element::Bf16) => (Model::FlooringPairs, 4),
            _ => (Model::Unknown, op.shape.k as usize),
        };
        let is_measured = model != Model::Unknown && !op.sparse && !matches!(arch, Arch::Cdna4 | Arch::Cdna5);
        Some(Self { arch, input, result: Format::of(op.d)?, model, group, is_measured })
    }

    /// Whether a sum of zeros is positive even if they are all negative.
    pub(crate) fn drops_sign_of_zero(&self) -> bool {
        !matches!(self.model, Model::FusedChain | Model::ExactSum | Model::FlushingTree | Model::Unknown)
    }

    /// Whether a negative term can make the result inexact.
    pub(crate) fn needs_positive_terms(&self) -> bool {
        self.model == Model::OnesComplement
    }

    /// Reads an element of A or B.
    #[inline]
    pub fn factor(&self, format: Format, bits: u64, mode: ProductMode) -> Factor {
        let flushes = match self.model {
            Model::FusedChain => self.input == Element::F32 && mode.flush_f32 && self.arch != Arch::Cdna5,
            Model::OnesComplement => self.input == Element::Bf16,
            model => model == Model::FlushingTree,
        };
        let value = format.decode(if flushes { format.flush(bits) } else { bits });
        Factor { value, exponent: exponent_of(value).max(format.min_exponent()) }
    }

    /// Adds all of one result's products to `c`.
    pub fn sum(&self, c: f64, terms: &[Term], mode: ProductMode) -> f64 {
        terms.chunks(self.group).fold(c, |c, terms| self.step(c, terms, mode))
    }

    #[inline]
    fn step(&self, c: f64, terms: &[Term], mode: ProductMode) -> f64 {
        if self.model == Model::FusedChain {
            return self.fused(c, terms[0], mode);
        }
        let rough = terms.iter().fold(c, |sum, term| sum + self.overflowed(product(term)));
        if !rough.is_finite() {
            return self.not_finite(rough, terms);
        }
        let sum = match self.model {
            Model::FusedChain | Model::Unknown => rough,
            Model::ExactSum => sum_to_odd(c, terms),
            Model::FlushingTree => flush(flush(c) + flushing_tree(terms)),
            Model::Truncating => truncating(c, truncated_sum(terms.iter())),
            Model::TruncatingEvenOdd => truncating_even_odd(c, terms),
            Model::OnesComplement => ones_complement(flush(c), terms),
            Model::FlooringPairs => flooring_pairs(c, terms),
        };
        let rounded = self.round(sum, mode);
        if self.drops_sign_of_zero() { rounded + 0.0 } else { rounded }
    }

    fn fused(&self, c: f64, [a, b]: Term, mode: ProductMode) -> f64 {
        if self.input == Element::F64 {
            return a.value.mul_add(b.value, c);
        }
        let flushes = mode.flush_f32 && matches!(self.arch, Arch::Cdna1 | Arch::Cdna2);
        let apply_mode = |value: f64| if flushes { flush(value) } else { value };
        let sum = apply_mode((a.value as f32).mul_add(b.value as f32, apply_mode(c) as f32).into());
        if (a.value * b.value + c).is_finite() { self.saturated(sum, mode) } else { sum }
    }

    /// On CDNA3 a product beyond the range of f32 is infinite.
    #[inline]
    fn overflowed(&self, product: f64) -> f64 {
        let overflows = self.model == Model::Truncating && product.abs() >= power_of_two(128);
        if overflows { product * f64::INFINITY } else { product }
    }

    /// On CDNA3 and CDNA4, `FP16_OVFL` applies to f32 results.
    #[inline]
    fn saturated(&self, single: f64, mode: ProductMode) -> f64 {
        let saturates = mode.saturate && matches!(self.arch, Arch::Cdna3 | Arch::Cdna4);
        if saturates { single.clamp(f32::MIN.into(), f32::MAX.into()) } else { single }
    }

    fn not_finite(&self, rough: f64, terms: &[Term]) -> f64 {
        let is_rdna = matches!(self.arch, Arch::Rdna3 | Arch::Rdna4);
        let has_nan_factor = terms.as_flattened().iter().any(|factor| factor.value.is_nan());
        let nan = if is_rdna && has_nan_factor { FACTOR_NAN } else { INVALID_NAN };
        if rough.is_nan() { Format::F32.decode(nan) } else { rough }
    }

    #[inline]
    fn round(&self, sum: f64, mode: ProductMode) -> f64 {
        let single = if self.model == Model::OnesComplement { flush(sum) } else { f64::from(sum as f32) };
        if self.result == Format::F32 {
            return self.saturated(single, mode);
        }
        if self.result == Format::BF16 && self.model != Model::Unknown {
            return Format::BF16.decode(Format::F32.encode(single) >> 16);
        }
        let overflow = if mode.saturate { Overflow::Saturate } else { Overflow::Infinite };
        self.result.decode(self.result.round(sum, Rounding::NearestEven, overflow))
    }
}

#[inline]
pub(crate) fn product([a, b]: &Term) -> f64 {
    a.value * b.value
}

/// The largest alignment exponent among the products that are not zero.
#[inline]
fn alignment<'a>(terms: impl Iterator<Item = &'a Term>) -> i32 {
    let exponent =
        |term: &Term| if product(term) == 0.0 { NO_EXPONENT } else { term[0].exponent + term[1].exponent };
    terms.map(exponent).fold(NO_EXPONENT, i32::max)
}

/// The alignment exponent of an f32 accumulator.
#[inline]
fn accumulator_exponent(c: f64) -> i32 {
    if c == 0.0 { NO_EXPONENT } else { exponent_of(c).max(Format::F32.min_exponent()) }
}

/// Cuts a value toward zero to a multiple of `2^grid`.
#[inline]
fn cut(value: f64, grid: i32) -> f64 {
    (value * power_of_two(-grid)) as i64 as f64 * power_of_two(grid)
}

/// Rounds a value down to a multiple of `2^grid`.
#[inline]
fn floor(value: f64, grid: i32) -> f64 {
    let inward = cut(value, grid);
    if inward > value { inward - power_of_two(grid) } else { inward }
}

/// Rounds to f32, and flushes a subnormal.
#[inline]
fn flush(value: f64) -> f64 {
    Format::F32.decode(Format::F32.flush(Format::F32.encode(value)))
}

/// The exact sum of up to four products and `c`, with the lowest bit set if f64 cannot hold it.
fn sum_to_odd(c: f64, terms: &[Term]) -> f64 {
    let mut parts = [-0.0, -0.0, -0.0, -0.0, c];
    parts.iter_mut().zip(terms).for_each(|(part, term)| *part = product(term));
    let rough = parts.iter().sum();
    // Each sweep keeps the total, moving what it can into the last part and errors into the others.
    loop {
        let before = parts;
        for i in 1..parts.len() {
            let (low, high) = (parts[i - 1], parts[i]);
            let sum = low + high;
            let low_share = sum - high;
            parts[i - 1] = (low - low_share) + (high - (sum - low_share));
            parts[i] = sum;
        }
        if parts == before {
            break;
        }
    }
    match parts {
        [.., 0.0] if rough == 0.0 => rough,
        [.., rest, sum] if rest == 0.0 || sum.to_bits() & 1 == 1 => sum,
        [.., rest, sum] if rest > 0.0 => sum.next_up(),
        [.., sum] => sum.next_down(),
    }
}

fn flushing_tree(terms: &[Term]) -> f64 {
    let (left, right) = terms.split_at(terms.len() / 2);
    flush(if left.is_empty() { product(&right[0]) } else { flushing_tree(left) + flushing_tree(right) })
}

/// The sum of products cut to 24 bits below their alignment exponent, and that exponent.
#[inline]
fn truncated_sum<'a>(terms: impl Iterator<Item = &'a Term> + Clone) -> (f64, i32) {
    let exponent = alignment(terms.clone());
    (terms.map(|term| cut(product(term), exponent - 24)).sum(), exponent)
}

#[inline]
fn truncating(c: f64, (products, exponent): (f64, i32)) -> f64 {
    let top = exponent.max(accumulator_exponent(c));
    let sum = floor(products, top - 32) + floor(c, top - 24);
    floor(sum, exponent_of(sum).max(NO_EXPONENT) - 31)
}

fn truncating_even_odd(c: f64, terms: &[Term]) -> f64 {
    let [even, odd] = [0, 1].map(|first| truncated_sum(terms[first..].iter().step_by(2)));
    let exponent = even.1.max(odd.1);
    let c = if accumulator_exponent(c) < exponent - 25 { 0.0 } else { c };
    truncating(c, (floor(even.0, exponent - 24) + floor(odd.0, exponent - 24), exponent))
}

fn ones_complement(c: f64, terms: &[Term]) -> f64 {
    let addends = [c, product(&terms[0]), product(&terms[1])];
    let largest = addends.into_iter().map(f64::abs).fold(0.0, f64::max);
    if largest == 0.0 {
        return 0.0;
    }
    let grid = (alignment(terms.iter()) - 24).max(exponent_of(largest) - 26);
    let aligned = |addend: f64| {
        let magnitude = cut(addend.abs(), grid);
        if addend.is_sign_negative() == c.is_sign_negative() {
            magnitude
        } else {
            -magnitude - power_of_two(grid)
        }
    };
    addends.into_iter().map(aligned).sum::<f64>() * c.signum()
}

fn flooring_pairs(c: f64, terms: &[Term]) -> f64 {
    let grid = (alignment(terms.iter()) - 24).max(accumulator_exponent(c) - 26);
    let pair_sum = |pair: &[Term]| {
        let pair_grid = alignment(pair.iter()) - 24;
        floor(pair.iter().map(|term| floor(product(term), pair_grid)).sum(), grid)
    };
    let c = if c.abs() < power_of_two(grid) { 0.0 } else { floor(c, grid) };
    c + terms.chunks(2).map(pair_sum).sum::<f64>()
}
