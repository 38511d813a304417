//! The allocator's answer, laid out beside the machine IR so that it can be checked against it.

use std::fmt;

use cranelift_entity::PrimaryMap;
use smallvec::SmallVec;
use wavecheck_isa::{Reg, RegFile};

use super::{Bank, BlockId, Function};

#[derive(Clone, Debug, Default)]
pub struct Allocation {
    pub blocks: PrimaryMap<BlockId, BlockAllocation>,
    /// The VGPRs whose lanes, counted on from one to the next, are the [`Location::Lane`]s.
    pub lane_vgprs: Vec<Reg>,
}

#[derive(Clone, Debug, Default)]
pub struct BlockAllocation {
    /// Where each PHI's result is on entry.
    pub phis: Vec<Location>,
    pub insts: Vec<InstAllocation>,
    /// What follows the last instruction, and precedes the terminators.
    pub exit: Vec<Edit>,
}

#[derive(Clone, Debug, Default)]
pub struct InstAllocation {
    pub before: Vec<Edit>,
    /// The registers of each operand. A pin has them only if it is honoured.
    pub regs: SmallVec<[Reg; 4]>,
    pub after: Vec<Edit>,
}

/// A place for one dword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    Reg(Reg),
    /// A lane of a VGPR, for a scalar value.
    Lane(u32),
    /// A dword of the spill area, for a vector value.
    Stack(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    At(Location),
    Const(u32),
}

/// One inserted instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    Move {
        to: Location,
        from: Source,
    },
    /// Exchanges two VGPRs.
    Swap(Reg, Reg),
    /// Saves every lane of the lane VGPR with this index in the stack slot with the same index, for
    /// an instruction that needs the register.
    Stash(u32),
    /// Undoes a stash.
    Unstash(u32),
}

impl Allocation {
    /// An allocation of the right shape, with placeholders and no edits.
    pub fn blank(function: &Function) -> Self {
        let blocks = function.blocks.values().map(|block| BlockAllocation {
            phis: vec![Location::Stack(0); block.phis.len()],
            insts: (block.insts.iter())
                .map(|inst| InstAllocation {
                    regs: SmallVec::from_elem(Reg::NULL, inst.operands.len()),
                    ..InstAllocation::default()
                })
                .collect(),
            exit: Vec::new(),
        });
        Self { blocks: blocks.collect(), lane_vgprs: Vec::new() }
    }
}

impl Location {
    /// The spill slot with this number, for values of `bank`.
    pub fn slot(bank: Bank, number: u32) -> Self {
        match bank {
            Bank::Scalar => Self::Lane(number),
            Bank::Vector => Self::Stack(number),
        }
    }

    pub fn slot_number(self) -> Option<u32> {
        match self {
            Self::Reg(_) => None,
            Self::Lane(number) | Self::Stack(number) => Some(number),
        }
    }

    pub fn reg(self) -> Option<Reg> {
        match self {
            Self::Reg(reg) => Some(reg),
            Self::Lane(_) | Self::Stack(_) => None,
        }
    }

    pub fn file(self) -> Option<RegFile> {
        self.reg().map(|reg| reg.file)
    }

    pub fn bank(self) -> Bank {
        match self {
            Self::Reg(reg) => Bank::of(reg.file),
            Self::Lane(_) => Bank::Scalar,
            Self::Stack(_) => Bank::Vector,
        }
    }
}

impl Source {
    pub fn location(self) -> Option<Location> {
        match self {
            Self::At(location) => Some(location),
            Self::Const(_) => None,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reg(reg) => write!(f, "{reg}"),
            Self::Lane(number) => write!(f, "lane slot {number}"),
            Self::Stack(number) => write!(f, "stack slot {number}"),
        }
    }
}
