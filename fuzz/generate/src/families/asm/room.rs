//! Proof that an asm statement fits: a place for each of its operands, within the budget.

use std::ops::Range;

use wavecheck_isa::{Features, Reg, RegFile, Target};

use crate::dice::Dice;
use crate::generator::Generator;

/// Constraints reach no register past this one.
const NAMEABLE: u32 = 256;
/// SGPRs at the top of the budget that compilers keep for scratch access, EXEC and long branches.
const TOP_SGPRS: u32 = 16;
/// The stack, frame and base pointers.
const STACK_SGPRS: Range<u16> = 32..35;
/// The scratch descriptor, on targets that have one.
const SCRATCH_SGPRS: Range<u16> = 0..4;
/// VGPRs at the top of the budget that compilers keep for spilled SGPRs and for copying AGPRs.
const TOP_VGPRS: u32 = 4;

/// When an operand holds its registers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Span {
    Before = 1,
    After = 2,
    Throughout = 3,
}

/// The registers that one statement may use, and those that it has.
pub struct Room {
    target: Target,
    /// For each file and register, the spans that are taken.
    taken: [Vec<u8>; 3],
    /// For each file, how many more dwords to give out.
    allowance: [u32; 3],
}

impl Room {
    /// Room for operands that take up to this share of each file.
    pub fn new(g: &Generator, percent: u32) -> Self {
        let [sgprs, vgprs, agprs] = RegFile::ALL.map(|file| g.frame.attributes.ceiling(file));
        let sgprs = if g.allows_convergent() { sgprs - TOP_SGPRS } else { 0 };
        let sizes = [sgprs, (vgprs - TOP_VGPRS).min(NAMEABLE), agprs];
        let mut taken = sizes.map(|size| vec![0; size as usize]);
        let scratch = if g.target().has(Features::ARCHITECTED_FLAT_SCRATCH) { 0..0 } else { SCRATCH_SGPRS };
        for reserved in scratch.chain(STACK_SGPRS) {
            taken[RegFile::Sgpr as usize]
                .get_mut(usize::from(reserved))
                .into_iter()
                .for_each(|spans| *spans = !0);
        }
        Self { target: g.target(), taken, allowance: sizes.map(|size| (size * percent).div_ceil(100)) }
    }

    /// How many more dwords of a file there may be room for.
    pub fn allowance(&self, file: RegFile) -> u32 {
        self.allowance[file as usize]
    }

    /// Takes the lowest free tuple.
    pub fn take_lowest(&mut self, file: RegFile, dwords: u32, span: Span) -> Option<Reg> {
        let lowest = self.free(file, dwords, span).next();
        lowest.inspect(|&reg| self.take(reg, span))
    }

    /// Takes a free tuple, often one at either end of the file.
    pub fn take_any(&mut self, dice: &mut Dice, file: RegFile, dwords: u32, span: Span) -> Option<Reg> {
        let mut free = self.free(file, dwords, span);
        let chosen = match dice.below(5) {
            0 => free.next(),
            1 => free.next_back(),
            2 => dice.among(free.clone().take(8)),
            _ => dice.among(free.clone()),
        };
        drop(free);
        chosen.inspect(|&reg| self.take(reg, span))
    }

    /// Takes all that is free among these registers, whatever its alignment, as single registers.
    pub fn take_each(&mut self, file: RegFile, indices: Range<u32>) -> Vec<Reg> {
        let free = self.free(file, 1, Span::Throughout).filter(|reg| indices.contains(&reg.index.into()));
        let free: Vec<_> = free.take(self.allowance(file) as usize).collect();
        free.iter().for_each(|&reg| self.take(reg, Span::Throughout));
        free
    }

    fn free(&self, file: RegFile, dwords: u32, span: Span) -> impl DoubleEndedIterator<Item = Reg> + Clone {
        let taken = &self.taken[file as usize];
        let starts = if dwords <= self.allowance(file) {
            (taken.len() + 1).saturating_sub(dwords as usize)
        } else {
            0
        };
        let alignment = self.target.tuple_alignment(file, dwords as u8);
        let tuples = (0..starts as u16)
            .step_by(alignment.into())
            .map(move |index| Reg::new(file, index, dwords as u8));
        tuples.filter(move |reg| reg.indices().all(|index| taken[usize::from(index)] & span as u8 == 0))
    }

    fn take(&mut self, reg: Reg, span: Span) {
        reg.indices().for_each(|index| self.taken[reg.file as usize][usize::from(index)] |= span as u8);
        self.allowance[reg.file as usize] -= u32::from(reg.dwords);
    }
}
