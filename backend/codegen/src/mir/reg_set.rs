//! Sets of physical registers.

use std::fmt;
use std::ops::Range;

use wavecheck_isa::{Reg, RegFile};

const WORDS: usize = 23;

/// A set of single registers from all files.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct RegSet([u64; WORDS]);

/// The words that hold a file's bits.
fn words(file: RegFile) -> Range<usize> {
    match file {
        RegFile::Sgpr => 0..3,
        RegFile::Vgpr => 3..19,
        RegFile::Agpr => 19..WORDS,
    }
}

impl RegSet {
    /// Adds every dword of a tuple.
    pub fn insert(&mut self, reg: Reg) {
        self.insert_range(reg.file, reg.indices());
    }

    pub fn insert_range(&mut self, file: RegFile, indices: Range<u16>) {
        let words = &mut self.0[words(file)];
        for index in indices.map(usize::from) {
            words[index / 64] |= 1 << (index % 64);
        }
    }

    pub fn insert_all(&mut self, other: &RegSet) {
        for (word, other) in self.0.iter_mut().zip(other.0) {
            *word |= other;
        }
    }

    /// Whether any dword of a tuple is in the set.
    pub fn overlaps(&self, reg: Reg) -> bool {
        let words = &self.0[words(reg.file)];
        reg.indices().map(usize::from).any(|index| words[index / 64] >> (index % 64) & 1 != 0)
    }

    /// The members from one file, in ascending order.
    pub fn in_file(&self, file: RegFile) -> impl Iterator<Item = Reg> {
        self.0[words(file)].iter().zip(0..).flat_map(move |(&word, position): (_, u16)| {
            std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)))
                .take_while(|&word| word != 0)
                .map(move |word| Reg::new(file, position * 64 + word.trailing_zeros() as u16, 1))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Reg> {
        RegFile::ALL.into_iter().flat_map(|file| self.in_file(file))
    }

    /// One more than the highest numbered register of a file in the set, or 0.
    pub fn end(&self, file: RegFile) -> u16 {
        self.in_file(file).filter(|reg| !reg.is_special()).last().map_or(0, Reg::end)
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(regs: I) -> Self {
        let mut set = Self::default();
        regs.into_iter().for_each(|reg| set.insert(reg));
        set
    }
}

impl fmt::Debug for RegSet {
    /// Prints runs of neighbours as tuples.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut runs: Vec<Reg> = Vec::new();
        for reg in self.iter() {
            match runs.last_mut() {
                Some(run) if run.part(run.dwords) == reg && !reg.is_special() && run.dwords < u8::MAX => {
                    run.dwords += 1;
                }
                _ => runs.push(reg),
            }
        }
        f.debug_set().entries(runs).finish()
    }
}
