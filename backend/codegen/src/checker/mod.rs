//! Proves that an allocation preserves the meaning of its function, on every path.
//!
//! The checker knows nothing of live ranges, homes or coalescing. It reads the machine IR and the
//! allocation, and nothing else. [`rules`] holds each instruction and block to its constraints, and
//! [`values`] follows values through registers, lanes and stack slots to every use.

mod rules;
#[cfg(test)]
mod tests;
mod values;

use std::fmt;

use wavecheck_isa::Reg;

use crate::mir::{Allocation, Bank, BlockId, Dword, Function, Location};

pub fn check(function: &Function, allocation: &Allocation) -> Result<(), Violation> {
    rules::check(function, allocation)?;
    Bank::ALL.into_iter().try_for_each(|bank| values::check(function, allocation, bank))
}

/// A flaw in an allocation, and where it shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub flaw: Flaw,
    pub block: BlockId,
    /// The index of the instruction, or `None` for the end of the block.
    pub inst: Option<usize>,
    /// The line of the IR, or 0.
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("{location} should hold {expected}, but on some path holds {found}")]
    WrongValue { location: Location, expected: Dword, found: Dword },
    #[error("{reg} does not meet the constraints of operand {operand}")]
    Misplaced { operand: usize, reg: Reg },
    #[error("operand {operand} is not in the registers of the result that it is tied to")]
    BrokenTie { operand: usize },
    #[error("operands {0} and {1} overlap")]
    Overlap(usize, usize),
    #[error("operand {operand} is in a clobbered register")]
    Clobbered { operand: usize },
    #[error("{0} is set aside for spilled SGPRs")]
    Reserved(Location),
    #[error("a vector value is moved where EXEC need not hold its lanes")]
    WrongExec,
    #[error("a value is moved between a scalar and a vector location")]
    WrongBank,
    #[error("spilled SGPRs are not where they are looked for")]
    LanesAway,
}

impl Flaw {
    fn at(self, function: &Function, block: BlockId, inst: Option<usize>) -> Violation {
        let line = inst.map_or(0, |index| function.blocks[block].insts[index].line);
        Violation { flaw: self, block, inst, line }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.inst {
            Some(index) => write!(f, "{}, at instruction {index} of {}", self.flaw, self.block),
            None => write!(f, "{}, at the end of {}", self.flaw, self.block),
        }
    }
}
