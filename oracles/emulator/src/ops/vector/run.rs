//! Running a vector ALU instruction in full generality.
//!
//! Sources are fetched into columns and the function is applied to all lanes as if they were defined.
//! Only the active lanes that have an undefined source bit are then done again, one by one.

use std::ops::Range;

use wavecheck_isa::Reg;

use super::extract::Extract;
use super::{Destination, Origin, Part, Source, VectorOp};
use crate::alu::{Alu, Column, MAX_SOURCES, Ty};
use crate::stop::Try;
use crate::vreg::{LANES, Row, has_lane, lanes_of, nonzero_lanes};
use crate::wave::Wave;
use crate::word::Word;
use wavecheck_numerics::simd::vectorised;

/// Room for an instruction's intermediate values.
pub(crate) struct Workspace {
    bits: [Column; MAX_SOURCES],
    /// Meaningful only in a source's tainted lanes.
    undefined: [Column; MAX_SOURCES],
    results: [Outcome; 2],
}

#[derive(Clone)]
struct Outcome {
    bits: Column,
    /// Meaningful only if `is_tainted`.
    undefined: Column,
    is_tainted: bool,
    /// One bit for each lane.
    flags: Word,
}

impl Default for Workspace {
    fn default() -> Self {
        const ZEROS: Column = Column([0; LANES]);
        const OUTCOME: Outcome =
            Outcome { bits: ZEROS, undefined: ZEROS, is_tainted: false, flags: Word::ZERO };
        Self { bits: [ZEROS; MAX_SOURCES], undefined: [ZEROS; MAX_SOURCES], results: [OUTCOME; 2] }
    }
}

impl VectorOp {
    #[inline(never)]
    pub fn run(&self, wave: &mut Wave, workspace: &mut Workspace) -> Try {
        vectorised(
            #[inline(always)]
            || {
                let exec = wave.exec()?;
                let mut lanes = exec;
                for (index, part) in self.parts.iter().enumerate() {
                    let mut tainted = [0; MAX_SOURCES];
                    for (number, source) in part.sources.iter().enumerate() {
                        let mut slots = 0..0;
                        if let Origin::Vector(operand) = source.origin {
                            slots = wave.readable(operand)?;
                            if let (Some(shuffle), 0) = (&self.shuffle, number) {
                                (slots, lanes) = shuffle.apply(wave, slots, exec);
                            }
                        }
                        let columns = (&mut workspace.bits[number], &mut workspace.undefined[number]);
                        tainted[number] = source.fetch(wave, slots, lanes, columns)?;
                    }
                    workspace.compute(&self.alus[part.alu], wave, lanes, tainted, index);
                }
                for (part, outcome) in self.parts.iter().zip(&workspace.results) {
                    part.write(wave, lanes, outcome)?;
                }
                Ok(())
            },
        )
    }
}

impl Source {
    /// Fills in a source's bits and undefined bits, and gives the active lanes that have any of those.
    #[inline(always)]
    fn fetch(
        &self,
        wave: &mut Wave,
        slots: Range<usize>,
        lanes: u64,
        columns: (&mut Column, &mut Column),
    ) -> Try<u64> {
        let (Column(bits), Column(undefined)) = columns;
        let mut is_tainted = false;
        match self.origin {
            Origin::LaneId => fill(bits, |lane| lane as u64),
            Origin::Mask(source) => {
                let mask = source.read(wave)?;
                fill(bits, |lane| mask.bits >> lane & 1);
                if mask.undefined & lanes != 0 {
                    *undefined = [1; LANES];
                }
                return Ok(mask.undefined & lanes);
            }
            Origin::Scalar(source) => {
                let value = source.read(wave)?;
                *bits = [value.bits; LANES];
                if value.undefined != 0 {
                    (*undefined, is_tainted) = ([value.undefined; LANES], true);
                }
            }
            Origin::Vector(_) => {
                let (low, high) = (&wave.vectors[slots.start], wave.vectors[slots].get(1));
                widen(bits, &low.bits, high.map(|high| &high.bits));
                is_tainted = (low.tainted() | high.map_or(0, |high| high.tainted())) & lanes != 0;
                if is_tainted {
                    widen(undefined, &low.undefined(), high.map(|high| high.undefined()).as_ref());
                }
            }
        }
        self.extract.apply(bits, self.extract.flip);
        if !is_tainted {
            return Ok(0);
        }
        self.extract.apply(undefined, 0);
        Ok(nonzero_lanes(undefined) & lanes)
    }
}

impl Extract {
    #[inline(always)]
    fn apply(self, column: &mut [u64; LANES], flip: u64) {
        if let Some(halves) = self.halves {
            for bits in column.iter_mut() {
                *bits = Self::pick_halves(*bits, halves);
            }
        }
        for bits in column {
            *bits = self.cut(*bits) ^ flip;
        }
    }
}

impl Workspace {
    #[inline(always)]
    fn compute(&mut self, alu: &Alu, wave: &Wave, lanes: u64, tainted: [u64; MAX_SOURCES], part: usize) {
        let (outcome, mode) = (&mut self.results[part], wave.mode());
        let any_tainted = tainted[0] | tainted[1] | tainted[2] | tainted[3];
        let count = LANES - (lanes & !any_tainted).leading_zeros() as usize;
        outcome.flags =
            Word::known(alu.function.defined_lanes(mode, &self.bits, &mut outcome.bits.0[..count]));
        if alu.saturates {
            for bits in &mut outcome.bits.0 {
                *bits = alu.result.saturate(Word::known(*bits)).bits;
            }
        }
        outcome.is_tainted = any_tainted != 0;
        if outcome.is_tainted {
            self.compute_tainted(alu, wave, tainted, part);
        }
        if alu.result == Ty::Flag {
            let outcome = &mut self.results[part];
            let undefined = if outcome.is_tainted { lowest_bits(&outcome.undefined) } else { 0 };
            outcome.flags = Word { bits: lowest_bits(&outcome.bits), undefined };
        }
    }

    #[inline(never)]
    fn compute_tainted(&mut self, alu: &Alu, wave: &Wave, tainted: [u64; MAX_SOURCES], part: usize) {
        let outcome = &mut self.results[part];
        outcome.undefined.0 = [0; LANES];
        for lane in lanes_of(tainted.into_iter().fold(0, |all, lanes| all | lanes)) {
            let mut words = [Word::ZERO; MAX_SOURCES];
            for (number, word) in words.iter_mut().enumerate() {
                let undefined =
                    if has_lane(tainted[number], lane) { self.undefined[number].0[lane] } else { 0 };
                *word = Word { bits: self.bits[number].0[lane], undefined };
            }
            let (value, flag) = alu.apply(wave.mode(), &words);
            (outcome.bits.0[lane], outcome.undefined.0[lane]) = (value.bits, value.undefined);
            outcome.flags = outcome.flags.with_field(lane as u32, 1, flag);
        }
    }
}

impl Part {
    #[inline(always)]
    fn write(&self, wave: &mut Wave, lanes: u64, outcome: &Outcome) -> Try {
        if let Some(destination) = &self.destination {
            for (dword, slot) in wave.writable(destination.operand, lanes)?.enumerate() {
                let undefined = if outcome.is_tainted {
                    Some(destination.place(&outcome.undefined, dword))
                } else {
                    None
                };
                let bits = destination.place(&outcome.bits, dword);
                wave.vectors[slot].merge(lanes, destination.mask, &bits, undefined.as_ref());
            }
        }
        for mask in self.masks {
            if mask != Reg::NULL {
                wave.set_scalar(mask, outcome.flags & lanes)?;
            }
        }
        Ok(())
    }
}

impl Destination {
    /// One dword of the results, each in its place.
    #[inline(always)]
    fn place(&self, results: &Column, dword: usize) -> Row {
        let mut row = [0; LANES];
        fill(&mut row, |lane| {
            self.extract.cut(results.0[lane]).wrapping_shl(self.shift).wrapping_shr(32 * dword as u32) as u32
        });
        row
    }
}

#[inline(always)]
fn fill<T>(lanes: &mut [T; LANES], value: impl Fn(usize) -> T) {
    for (lane, element) in lanes.iter_mut().enumerate() {
        *element = value(lane);
    }
}

#[inline(always)]
fn widen(column: &mut [u64; LANES], low: &Row, high: Option<&Row>) {
    match high {
        None => fill(column, |lane| low[lane].into()),
        Some(high) => fill(column, |lane| u64::from(low[lane]) | u64::from(high[lane]) << 32),
    }
}

/// Gathers bit 0 of each lane into a mask.
#[inline(always)]
fn lowest_bits(column: &Column) -> u64 {
    let mut mask = 0;
    for (lane, bits) in column.0.iter().enumerate() {
        mask |= (bits & 1) << lane;
    }
    mask
}
