//! Computes a product in vectorised f32 arithmetic, where nothing can be rounded.
//!
//! That is always so for integers, whose dot products stay under 2^24. For floats it is so when all
//! terms lie on one grid that the result's format can count up to their total magnitude: then every
//! target's adder gives the exact sum.

use super::operand::Operand;
use super::plain::fits;
use super::{MAX_ELEMENTS, MAX_K, Product, ProductMode, Register, SCALE_RUN, Scales, Workspace};
use crate::Format;
use crate::real::exponent_of;
use crate::simd::vectorised;
use wavecheck_isa::Arch;

/// With room to spare, so that a window of [`MAX_ELEMENTS`] can start at any lane.
pub(super) type Singles = [f32; MAX_ELEMENTS + 64];

/// No integer dot product reaches this magnitude.
const DOT_PRODUCT_BOUND: u32 = 1 << 23;

/// What exactness depends on, of a set of numbers.
struct Extent {
    largest: f64,
    /// The exponent of the lowest bit set in any of them.
    grid: i32,
    has_sign: bool,
}

impl Product {
    /// Computes D and tells whether hardware is known to agree, unless rounding might occur.
    pub(super) fn run_fast(&self, mode: ProductMode, space: &mut Workspace) -> Option<bool> {
        vectorised(
            #[inline(always)]
            || {
                let is_integer = self.adder.is_none();
                if is_integer {
                    self.read_integers(space);
                } else {
                    self.read_exact_floats(space)?;
                }
                match (self.strip_width, self.op.sparse) {
                    (16, false) => self.multiply::<16, 4>(space)?,
                    (16, true) => self.multiply::<16, 1>(space)?,
                    _ => self.multiply::<4, 1>(space)?,
                }
                if is_integer {
                    return Some(self.write_integers(mode, space));
                }
                self.write_floats(space);
                Some(true)
            },
        )
    }

    #[inline(always)]
    fn read_integers(&self, space: &mut Workspace) {
        let [a, b, sums] = &mut space.singles;
        for (operand, values) in [(&self.a, a), (&self.b, b)] {
            let sign = i32::from(operand.is_signed_integer) << (operand.layout.bits - 1);
            unpack(operand, &space.registers, self.lanes, values, |bits| {
                ((bits as i32 ^ sign) - sign) as f32
            });
        }
        sums[..self.d.len()].fill(0.0);
    }

    #[inline(always)]
    fn read_exact_floats(&self, space: &mut Workspace) -> Option<()> {
        let Workspace { registers, singles, .. } = space;
        for (operand, values) in [&self.a, &self.b, &self.c].into_iter().zip(singles.iter_mut()) {
            unpack_normals(operand, registers, self.lanes, values)?;
        }
        for (scales, values) in self.scales.iter().zip(singles.iter_mut()) {
            apply_scales(scales, registers, values)?;
        }
        let a = Extent::of(&singles[0][..self.a.len()]);
        let b = Extent::of(&singles[1][..self.b.len()]);
        let c = Extent::of(&singles[2][..self.c.len()]);
        let total = c.largest + f64::from(self.op.stored_k()) * a.largest * b.largest;
        let has_bad_sign = self.adder?.needs_positive_terms() && (a.has_sign || b.has_sign || c.has_sign);
        (fits(total, c.grid.min(a.grid + b.grid), self.d.format?) && !has_bad_sign).then_some(())
    }

    /// Adds `A * B` to the third matrix, `ROWS` strips at a time. Those share their values of B, and
    /// each one's values of A are a fixed number of lanes after the first one's.
    #[inline(always)]
    fn multiply<const WIDTH: usize, const ROWS: usize>(&self, space: &mut Workspace) -> Option<()> {
        let [a, b, sums] = &mut space.singles;
        let mut selected = [0; MAX_K];
        for strips in self.strips.as_chunks::<ROWS>().0 {
            let (row, column) = self.factors_of(strips[0], &space.registers, &mut selected);
            let (mut windows, mut totals) = ([a.first_chunk::<MAX_ELEMENTS>()?; ROWS], [[0.0; WIDTH]; ROWS]);
            for (i, strip) in strips.iter().enumerate() {
                windows[i] = a[usize::from(self.a_rows[strip.row] - row[0])..].first_chunk()?;
                totals[i] = *sums[strip.result..].first_chunk()?;
            }
            for (&in_a, &in_b) in row.iter().zip(column) {
                // The remainders change nothing, but spare the loop its bounds checks.
                let right = &b[usize::from(in_b) % MAX_ELEMENTS..][..WIDTH];
                for i in 0..ROWS {
                    let left = windows[i][usize::from(in_a) % MAX_ELEMENTS];
                    for j in 0..WIDTH {
                        totals[i][j] += left * right[j];
                    }
                }
            }
            for (strip, total) in strips.iter().zip(totals) {
                *sums[strip.result..].first_chunk_mut()? = total;
            }
        }
        Some(())
    }

    /// Adds C, and tells whether the order of saturating additions cannot have mattered.
    #[inline(always)]
    fn write_integers(&self, mode: ProductMode, space: &mut Workspace) -> bool {
        let saturates =
            self.clamp || (mode.saturate && matches!(self.op.arch, Arch::Cdna3 | Arch::Cdna4 | Arch::Cdna5));
        let [_, _, c, d, ..] = &mut space.registers;
        let mut largest = 0;
        for ((d, c), sums) in d.iter_mut().zip(c).zip(space.singles[2][..self.d.len()].chunks(self.lanes)) {
            for ((d, &c), &sum) in d.iter_mut().zip(c.iter()).zip(sums) {
                let (c, sum) = (c as i32, sum as i32);
                *d = if saturates { c.saturating_add(sum) } else { c.wrapping_add(sum) } as u32;
                largest = largest.max(c.unsigned_abs());
            }
        }
        !saturates || largest < (1 << 31) - DOT_PRODUCT_BOUND
    }

    #[inline(always)]
    fn write_floats(&self, space: &mut Workspace) {
        let (Some(adder), Some(format)) = (self.adder, self.d.format) else { return };
        let zero = if adder.drops_sign_of_zero() { 0.0 } else { -0.0 };
        let (shift, rebias) = widening(format);
        for (slot, sums) in space.singles[2][..self.d.len()].chunks(self.lanes).enumerate() {
            let (register, first_bit) = self.d.start_of(slot);
            for (d, &sum) in space.registers[self.d.role as usize][register].iter_mut().zip(sums) {
                let bits = (sum + zero).to_bits();
                let magnitude = (bits & !(1 << 31)).saturating_sub(rebias) >> shift;
                *d |= (magnitude | bits >> 31 << (format.bits() - 1)) << first_bit;
            }
        }
    }
}

/// Converts every element of an operand, slot by slot.
#[inline(always)]
fn unpack(
    operand: &Operand,
    all: &[[Register; 32]],
    lanes: usize,
    values: &mut Singles,
    mut convert: impl FnMut(u32) -> f32,
) {
    let (registers, keep) = (operand.of(all), operand.keep as u32);
    for (slot, values) in values[..operand.len()].chunks_exact_mut(lanes).enumerate() {
        let ((register, shift), flip) = (operand.start_of(slot), operand.flip[slot % 2] as u32);
        let halves = |register: usize| registers[register].as_chunks::<32>().0;
        for (half, values) in values.as_chunks_mut::<32>().0.iter_mut().enumerate() {
            let low = &halves(register)[half];
            // A 6-bit element can continue in the next register.
            if shift + operand.layout.bits > 32 {
                let high = &halves(register + 1)[half];
                for lane in 0..32 {
                    values[lane] = convert((low[lane] >> shift | high[lane] << (32 - shift)) & keep ^ flip);
                }
            } else {
                for lane in 0..32 {
                    values[lane] = convert(low[lane] >> shift & keep ^ flip);
                }
            }
        }
    }
}

/// Unpacks an operand of floats of up to 32 bits. Anything but a zero or a normal number becomes an
/// infinity, which no format fits.
#[inline(always)]
fn unpack_normals(
    operand: &Operand,
    all: &[[Register; 32]],
    lanes: usize,
    values: &mut Singles,
) -> Option<()> {
    let format = operand.format.filter(|format| format.bits() <= 32)?;
    let (shift, rebias) = widening(format);
    let (sign, sign_shift) = (format.sign_bit() as u32, 32 - format.bits());
    let smallest = 1 << format.fraction_bits();
    let normal_span = format.largest() as u32 - smallest;
    let zero_bits = if format.is_nan(format.sign_bit()) { u32::MAX } else { !sign };
    if format == Format::F32 {
        let is_usable = |magnitude: u32| magnitude == 0 || magnitude.wrapping_sub(smallest) <= normal_span;
        let convert = |bits| if is_usable(bits & !(1 << 31)) { f32::from_bits(bits) } else { f32::INFINITY };
        unpack(operand, all, lanes, values, convert);
        return Some(());
    }
    unpack(operand, all, lanes, values, |bits| {
        let magnitude = bits & !sign;
        let other = if bits & zero_bits == 0 { 0 } else { f32::INFINITY.to_bits() };
        let is_normal = magnitude.wrapping_sub(smallest) <= normal_span;
        let wide = if is_normal { (magnitude << shift).wrapping_add(rebias) } else { other };
        f32::from_bits(wide | (bits & sign) << sign_shift)
    });
    Some(())
}

/// Scales small floats. A scale that might take one out of the normal range makes it NaN, which no
/// format fits.
#[inline(always)]
fn apply_scales(scales: &Scales, all: &[[Register; 32]], values: &mut Singles) -> Option<()> {
    let format = scales.operand.format?;
    let mut factors = [0.0; 256];
    for (position, factor) in factors[..scales.operand.len()].iter_mut().enumerate() {
        let scale = format.decode(scales.operand.field(all, position));
        *factor = if exponent_of(scale).abs() < 100 { scale as f32 } else { f32::NAN };
    }
    for &[at, scale_at] in &scales.runs {
        let factors: [f32; SCALE_RUN] = *factors[scale_at.into()..].first_chunk()?;
        let values: &mut [f32; SCALE_RUN] = values[at.into()..].first_chunk_mut()?;
        for lane in 0..SCALE_RUN {
            values[lane] *= factors[lane];
        }
    }
    Some(())
}

/// The shift and then the addition that turn a normal magnitude into an f32's.
#[inline(always)]
fn widening(format: Format) -> (u32, u32) {
    (23 - format.fraction_bits(), ((format.min_exponent() - Format::F32.min_exponent()) as u32) << 23)
}

impl Extent {
    #[inline(always)]
    fn of(values: &[f32]) -> Self {
        let (mut largest, mut below_finest, mut all) = (0, u32::MAX, 0);
        for value in values {
            let bits = value.abs().to_bits();
            // Clearing the lowest bit of the fraction takes away just that bit's worth.
            let rest = if bits << 9 == 0 { 0 } else { bits & bits.wrapping_sub(1) };
            let lowest_bit = value.abs() - f32::from_bits(rest);
            below_finest = below_finest.min(lowest_bit.to_bits().wrapping_sub(1));
            largest = largest.max(bits);
            all |= value.to_bits();
        }
        let finest =
            if largest == 0 { f64::MAX } else { f32::from_bits(below_finest.wrapping_add(1)).into() };
        Self { largest: f32::from_bits(largest).into(), grid: exponent_of(finest), has_sign: all >> 31 != 0 }
    }
}
