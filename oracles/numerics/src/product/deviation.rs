//! Works out how far a product's results can move when its inputs are only known to lie in intervals.

use wavecheck_isa::matrix::Role;

use super::operand::Operand;
use super::{MAX_K, Product, Register};
use crate::Format;

/// How far one element of D can be from the result of any operands within the intervals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deviation {
    pub register: usize,
    pub lane: usize,
    /// The first bit of the element in its register.
    pub bit: u32,
    /// Infinite or a NaN if nothing bounds it.
    pub distance: f64,
}

/// The greatest magnitude of an input, and the greatest distance between two of its values.
#[derive(Clone, Copy)]
struct Extent {
    size: f64,
    width: f64,
}

type Registers = [[Register; 32]; 7];

impl Product {
    /// The format of an operand's elements, unless they are integers.
    pub fn format(&self, role: Role) -> Option<Format> {
        [&self.a, &self.b, &self.c, &self.d].into_iter().find(|operand| operand.role == role)?.format
    }

    /// The deviation of each result of a float product that depends on an inexact input.
    ///
    /// `read` gives a register as in [`Self::run`], once with each element at one end of its interval and once
    /// at the other. Sparse indices and scales must be exact.
    pub fn deviations(&self, mut read: impl FnMut(Role, usize) -> [Register; 2]) -> Vec<Deviation> {
        let Some(result) = self.d.format else { return Vec::new() };
        let mut ends = vec![[[[0; 64]; 32]; 7]; 2];
        let scales = self.scales.iter().map(|scales| &scales.operand);
        for operand in [&self.a, &self.b, &self.c].into_iter().chain(&self.index).chain(scales) {
            for index in 0..operand.registers {
                for (end, register) in ends.iter_mut().zip(read(operand.role, index)) {
                    end[operand.role as usize][index] = register;
                }
            }
        }
        let [mut a, mut b, c] = [&self.a, &self.b, &self.c].map(|operand| extents(operand, &ends));
        for (scales, extents) in self.scales.iter().zip([&mut a, &mut b]) {
            let Some(format) = scales.operand.format else { continue };
            for [at, scale_at] in scales.pairs() {
                let scale = format.decode(scales.operand.field(&ends[0], scale_at));
                extents[at] = Extent { size: extents[at].size * scale, width: extents[at].width * scale };
            }
        }

        let (mut selected, mut deviations) = ([0; MAX_K], Vec::new());
        let (epsilon, least_normal) = (0.5f64.powi(result.fraction_bits() as i32), least_normal(result));
        for &strip in &self.strips {
            let (row, column) = self.factors_of(strip, &ends[0], &mut selected);
            for j in 0..self.strip_width {
                let Extent { mut size, mut width } = c[strip.result + j];
                for (&in_a, &in_b) in row.iter().zip(column) {
                    let (x, y) = (a[usize::from(in_a)], b[usize::from(in_b) + j]);
                    size += x.size * y.size;
                    width += x.width * y.size + x.size * y.width;
                }
                if width != 0.0 {
                    // The adders truncate or flush each term, for these operands and for the others. This is
                    // twice what that can come to.
                    let rounding = 4.0 * (row.len() + 1) as f64 * (epsilon * size + least_normal);
                    let overflows = size + rounding >= result.decode(result.largest());
                    let (slot, lane) = self.d.split(strip.result + j);
                    let (register, bit) = self.d.start_of(slot);
                    let distance = if overflows { f64::INFINITY } else { width + rounding };
                    deviations.push(Deviation { register, lane, bit, distance });
                }
            }
        }
        deviations
    }
}

fn least_normal(format: Format) -> f64 {
    format.decode(1 << format.fraction_bits())
}

/// The extent of the element at each position.
fn extents(operand: &Operand, ends: &[Registers]) -> Vec<Extent> {
    let format = operand.format.unwrap_or(Format::F32);
    let least_normal = least_normal(format);
    let extent = |position| {
        let bits = [0, 1].map(|end| operand.field(&ends[end], position));
        let [a, b] = bits.map(|bits| format.decode(bits));
        let size = if a.is_finite() && b.is_finite() { a.abs().max(b.abs()) } else { f64::INFINITY };
        let width = match a.is_sign_negative() == b.is_sign_negative() {
            _ if bits[0] == bits[1] => 0.0,
            true if a.abs().min(b.abs()) >= least_normal => (a - b).abs(),
            // Some targets flush the subnormal end.
            true => size,
            false => 2.0 * size,
        };
        // An adder aligns a subnormal as if it were the least normal number.
        Extent { size: if size == 0.0 { 0.0 } else { size.max(least_normal) }, width }
    };
    (0..operand.len()).map(extent).collect()
}
