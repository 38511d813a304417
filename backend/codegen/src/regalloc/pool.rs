//! The registers that one bank's values may be given.

use std::ops::{Index, IndexMut};

use wavecheck_isa::{Reg, RegFile, Target};

use super::Budget;
use crate::mir::{Bank, Function, Place, RegSet};

pub struct Pool {
    pub bank: Bank,
    pub target: Target,
    budget: Budget,
    /// The function's reserved registers, and the lane VGPRs.
    withheld: RegSet,
    /// VGPRs that hold scalar spills, and are out of the pool unless stashed.
    pub lane_vgprs: Vec<Reg>,
}

impl Pool {
    pub fn new(function: &Function, bank: Bank, budget: Budget, lane_vgprs: &[Reg]) -> Self {
        let target = function.machine.target;
        let [sgprs, vgprs, agprs] = RegFile::ALL.map(|file| budget.of(file).min(target.addressable(file)));
        let mut withheld: RegSet = lane_vgprs.iter().copied().collect();
        withheld.insert_all(&function.reserved);
        let budget = Budget { sgprs, vgprs, agprs, ..budget };
        Self { bank, target, budget, withheld, lane_vgprs: lane_vgprs.to_vec() }
    }

    /// The pool while the lane VGPRs are stashed.
    pub fn with_lane_vgprs_free(&self) -> Self {
        let withheld = self.withheld.iter().filter(|reg| !self.lane_vgprs.contains(reg)).collect();
        Self { withheld, lane_vgprs: Vec::new(), ..*self }
    }

    /// The bank's files, the more versatile first.
    pub fn files(&self) -> &'static [RegFile] {
        match self.bank {
            Bank::Scalar => &[RegFile::Sgpr],
            Bank::Vector if self.target.has_agprs() => &[RegFile::Vgpr, RegFile::Agpr],
            Bank::Vector => &[RegFile::Vgpr],
        }
    }

    /// The files that an operand may be in.
    pub fn files_for(&self, place: Place) -> impl Iterator<Item = RegFile> + use<> {
        self.files().iter().copied().filter(move |&file| place.admits(file))
    }

    /// One more than the highest register of a file.
    pub fn limit(&self, file: RegFile) -> u16 {
        self.budget.of(file)
    }

    /// Whether every dword of a tuple is in the pool.
    pub fn allows(&self, reg: Reg) -> bool {
        reg.end() <= self.limit(reg.file) && !self.has_other_duty(reg)
    }

    /// Whether a value that an instruction puts in `reg` cannot stay there afterwards.
    pub fn has_other_duty(&self, reg: Reg) -> bool {
        reg.is_special() || self.withheld.overlaps(reg)
    }

    /// The single registers of a file, in ascending order.
    pub fn in_file(&self, file: RegFile) -> impl Iterator<Item = Reg> {
        (0..self.limit(file)).map(move |index| Reg::new(file, index, 1)).filter(|&reg| self.allows(reg))
    }
}

/// A table with an entry for each single register of a bank. It grows as entries are written.
#[derive(Clone, Default)]
pub struct RegMap<T> {
    files: [Vec<T>; 2],
    default: T,
}

impl<T> Index<Reg> for RegMap<T> {
    type Output = T;

    fn index(&self, reg: Reg) -> &T {
        self.files[usize::from(reg.file == RegFile::Agpr)]
            .get(usize::from(reg.index))
            .unwrap_or(&self.default)
    }
}

impl<T: Default> IndexMut<Reg> for RegMap<T> {
    fn index_mut(&mut self, reg: Reg) -> &mut T {
        let (file, index) = (&mut self.files[usize::from(reg.file == RegFile::Agpr)], usize::from(reg.index));
        if index >= file.len() {
            file.resize_with((index + 1).next_multiple_of(16), T::default);
        }
        &mut file[index]
    }
}
