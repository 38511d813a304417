//! Bugs that can be planted in the back end, to measure what the oracles catch.
//!
//! Each is a rewrite between two passes, so no pass knows of them. Those that spoil an allocation do
//! so after the checker has accepted it, which leaves them to the oracles that judge any compiler.

mod allocated;
mod allocation;
mod assembly;
mod ir;
mod mir;

use std::fmt;
use std::str::FromStr;

use crate::mir::{Allocated, Allocation, Function};
use crate::regalloc::Budget;

/// One way of compiling wrongly.
#[derive(Clone, Copy)]
pub struct Fault {
    name: &'static str,
    summary: &'static str,
    rewrite: Rewrite,
}

#[derive(Clone, Copy)]
enum Rewrite {
    Ir(fn(&mut wavecheck_ir::Module)),
    Mir(fn(&mut Function)),
    Budget(fn(Budget) -> Budget),
    Allocation(fn(&Function, &mut Allocation)),
    Allocated(fn(&mut Allocated)),
    /// Changes the lines of the finished text.
    Assembly(fn(&mut [String])),
}

const fn fault(name: &'static str, summary: &'static str, rewrite: Rewrite) -> Fault {
    Fault { name, summary, rewrite }
}

impl Fault {
    /// Every fault, in the order of the passes that they follow.
    pub fn all() -> impl Iterator<Item = Fault> {
        [ir::FAULTS, mir::FAULTS, allocation::FAULTS, allocated::FAULTS, assembly::FAULTS]
            .into_iter()
            .flatten()
            .copied()
    }

    pub fn name(self) -> &'static str {
        self.name
    }

    /// What goes wrong, in a few words.
    pub fn summary(self) -> &'static str {
        self.summary
    }

    pub(crate) fn on_ir(self, module: &mut wavecheck_ir::Module) {
        if let Rewrite::Ir(rewrite) = self.rewrite {
            rewrite(module);
        }
    }

    pub(crate) fn on_mir(self, function: &mut Function) {
        if let Rewrite::Mir(rewrite) = self.rewrite {
            rewrite(function);
        }
    }

    pub(crate) fn on_budget(self, budget: Budget) -> Budget {
        if let Rewrite::Budget(rewrite) = self.rewrite { rewrite(budget) } else { budget }
    }

    pub(crate) fn on_allocation(self, function: &Function, allocation: &mut Allocation) {
        if let Rewrite::Allocation(rewrite) = self.rewrite {
            rewrite(function, allocation);
        }
    }

    pub(crate) fn on_allocated(self, code: &mut Allocated) {
        if let Rewrite::Allocated(rewrite) = self.rewrite {
            rewrite(code);
        }
    }

    pub(crate) fn on_assembly(self, text: &mut String) {
        if let Rewrite::Assembly(rewrite) = self.rewrite {
            let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
            rewrite(&mut lines);
            *text = lines.join("\n") + "\n";
        }
    }

    /// Whether it spoils what the allocation checker reads.
    #[cfg(test)]
    pub(crate) fn spoils_allocation(self) -> bool {
        matches!(self.rewrite, Rewrite::Allocation(_))
    }
}

impl PartialEq for Fault {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Fault {}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

/// A name that no fault has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown fault `{0}`; the faults are {all}", all = Fault::all().map(Fault::name).collect::<Vec<_>>().join(", "))]
pub struct UnknownFault(String);

impl FromStr for Fault {
    type Err = UnknownFault;

    fn from_str(name: &str) -> Result<Self, UnknownFault> {
        Self::all().find(|fault| fault.name == name).ok_or_else(|| UnknownFault(name.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_has_a_name_of_its_own() {
        for fault in Fault::all() {
            assert_eq!(fault.name().parse::<Fault>().map(Fault::summary), Ok(fault.summary()));
        }
        assert!("no-such-fault".parse::<Fault>().unwrap_err().to_string().contains("dropped-wait"));
    }
}
