//! Computes float results one at a time, with the target's own arithmetic.

use super::{MAX_K, Product, ProductMode, Workspace};
use crate::Format;
use crate::accumulate::{Adder, Term, product};
use crate::real::{Real, exponent_of};

impl Product {
    /// Computes D, and tells whether hardware is known to agree.
    pub(super) fn run_plain(&self, mode: ProductMode, space: &mut Workspace) -> bool {
        let (Some(adder), Some(c_format), Some(d_format)) = (&self.adder, self.c.format, self.d.format)
        else {
            unreachable!("integer products always take the fast path");
        };
        self.read_factors(adder, mode, space);
        let [a, b] = &space.factors;
        let (mut selected, mut terms) = ([0; MAX_K], [Term::default(); MAX_K]);
        let mut is_verified = true;
        for &strip in &self.strips {
            let (row, column) = self.factors_of(strip, &space.registers, &mut selected);
            let terms = &mut terms[..row.len()];
            for j in 0..self.strip_width {
                for (term, (&in_a, &in_b)) in terms.iter_mut().zip(row.iter().zip(column)) {
                    *term = [a[usize::from(in_a)], b[usize::from(in_b) + j]];
                }
                let c = c_format.decode(self.c.element(&space.registers, strip.result + j));
                is_verified = is_verified && (adder.is_measured || is_exact(c, terms, d_format));
                self.d.put(
                    &mut space.registers,
                    strip.result + j,
                    d_format.encode(adder.sum(c, terms, mode)),
                );
            }
        }
        is_verified
    }

    fn read_factors(&self, adder: &Adder, mode: ProductMode, space: &mut Workspace) {
        let Workspace { registers, factors, .. } = space;
        for (operand, factors) in [&self.a, &self.b].into_iter().zip(factors.iter_mut()) {
            let Some(format) = operand.format else { continue };
            for (position, factor) in factors[..operand.len()].iter_mut().enumerate() {
                *factor = adder.factor(format, operand.element(registers, position), mode);
            }
        }
        for (scales, factors) in self.scales.iter().zip(factors) {
            let Some(format) = scales.operand.format else { continue };
            for [at, scale_at] in scales.pairs() {
                let scale = format.decode(scales.operand.field(registers, scale_at));
                let factor = &mut factors[at];
                factor.value *= scale;
                factor.exponent += exponent_of(scale);
            }
        }
    }
}

/// Whether adding these terms gives one exact answer in any order: no factor is subnormal, and all
/// terms lie on a grid that `result` can count up to their total magnitude.
fn is_exact(c: f64, terms: &[Term], result: Format) -> bool {
    let lowest_bit = |value: f64| {
        let real = Real::new(value);
        real.exponent + real.significand.trailing_zeros() as i32
    };
    let mut grid = if c == 0.0 { i32::MAX / 2 } else { lowest_bit(c) };
    let mut total = c.abs();
    for term @ [a, b] in terms {
        total += product(term).abs();
        if a.value != 0.0 && b.value != 0.0 {
            if term.iter().any(|factor| exponent_of(factor.value) < factor.exponent) {
                return false;
            }
            grid = grid.min(lowest_bit(a.value) + lowest_bit(b.value));
        }
    }
    fits(total, grid, result)
}

/// Whether every multiple of `2^grid` up to `total` is zero or a normal number of the format.
pub(super) fn fits(total: f64, grid: i32, format: Format) -> bool {
    grid >= format.min_exponent()
        && total <= format.decode(format.largest())
        && exponent_of(total) <= grid + format.fraction_bits() as i32
}
