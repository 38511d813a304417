//! Symbolic execution of one bank, over the graph that its values follow.
//!
//! The state says which dword each location holds, with `Undef` for "unknown". A definition writes
//! its value's name, a move copies a name, and a clobber erases one. A pin's result goes by the name
//! of its source. On an edge, each PHI's location must hold that edge's input, and is renamed to the
//! result. Where edges meet, a location keeps its name only if all agree, so states only lose
//! knowledge, and a use that fails before the fixed point would fail at it too.
//!
//! A new definition need not erase copies of the value's previous one: the path on which the
//! definition is first reached has none, so at the fixed point no state before it does.
//!
//! For vector values the graph is that of one lane. This is sound as long as vector moves run with
//! that lane's bit of EXEC set exactly when the lane is in their block, which the rules check.

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use wavecheck_isa::RegFile;

use super::{Flaw, Violation};
use crate::mir::{
    Allocation, Bank, BlockId, Dword, Edit, Function, Inst, InstAllocation, Location, Source, Value,
};

pub fn check(function: &Function, allocation: &Allocation, bank: Bank) -> Result<(), Violation> {
    let checker = Checker { function, allocation, bank, pin_sources: pin_sources(function) };
    let mut entries: SecondaryMap<BlockId, Option<Contents>> = SecondaryMap::new();
    let mut pending = BTreeSet::from([BlockId::ENTRY]);
    while let Some(block) = pending.pop_first() {
        let mut contents = entries[block].clone().unwrap_or_default();
        checker.block(block, &mut contents)?;
        for &succ in function.blocks[block].succs(bank) {
            let mut contents = contents.clone();
            checker.edge(block, succ, &mut contents).map_err(|flaw| flaw.at(function, block, None))?;
            let is_changed = match &mut entries[succ] {
                Some(known) => known.meet(&contents),
                unvisited => unvisited.replace(contents).is_none(),
            };
            pending.extend(is_changed.then_some(succ));
        }
    }
    Ok(())
}

/// For the result of each pin, the dword that it is a copy of.
fn pin_sources(function: &Function) -> SecondaryMap<Value, Option<Dword>> {
    let mut sources = SecondaryMap::new();
    for pin in function.blocks.values().flat_map(|block| &block.insts).filter(|inst| inst.is_pin()) {
        for (result, source) in pin.defs().filter_map(Dword::value).zip(pin.uses()) {
            sources[result] = Some(source.value().and_then(|source| sources[source]).unwrap_or(source));
        }
    }
    sources
}

struct Checker<'a> {
    function: &'a Function,
    allocation: &'a Allocation,
    bank: Bank,
    pin_sources: SecondaryMap<Value, Option<Dword>>,
}

impl Checker<'_> {
    fn block(&self, id: BlockId, contents: &mut Contents) -> Result<(), Violation> {
        let allocated = &self.allocation.blocks[id];
        for (index, (inst, allocated)) in
            self.function.blocks[id].insts.iter().zip(&allocated.insts).enumerate()
        {
            self.inst(inst, allocated, contents).map_err(|flaw| flaw.at(self.function, id, Some(index)))?;
        }
        self.edits(&allocated.exit, contents);
        Ok(())
    }

    fn inst(&self, inst: &Inst, allocated: &InstAllocation, contents: &mut Contents) -> Result<(), Flaw> {
        self.edits(&allocated.before, contents);
        let parts = |is_def: bool| {
            (inst.operands.iter().zip(&allocated.regs))
                .filter(move |(operand, _)| {
                    operand.place.bank() == self.bank && operand.role.is_def() == is_def
                })
                .flat_map(|(operand, tuple)| tuple.parts().map(Location::Reg).zip(operand.parts()))
        };
        parts(false).try_for_each(|(location, dword)| self.expect(contents, location, dword))?;
        let clobbered = inst.clobbers.iter().flat_map(|clobbers| clobbers.iter());
        for reg in clobbered.filter(|reg| Bank::of(reg.file) == self.bank) {
            contents.set(Location::Reg(reg), Dword::Undef);
        }
        if !inst.is_pin() {
            parts(true).for_each(|(location, dword)| contents.set(location, dword));
        }
        self.edits(&allocated.after, contents);
        Ok(())
    }

    fn edits(&self, edits: &[Edit], contents: &mut Contents) {
        for &edit in edits {
            match edit {
                Edit::Move { to, from } if to.bank() == self.bank => match from {
                    Source::At(from) => contents.set(to, contents.get(from)),
                    Source::Const(bits) => contents.set(to, Dword::Const(bits)),
                },
                Edit::Swap(first, second) if self.bank == Bank::Vector => {
                    let (first, second) = (Location::Reg(first), Location::Reg(second));
                    let held = contents.get(first);
                    contents.set(first, contents.get(second));
                    contents.set(second, held);
                }
                Edit::Unstash(index) if self.bank == Bank::Vector => {
                    contents.set(Location::Reg(self.allocation.lane_vgprs[index as usize]), Dword::Undef);
                }
                _ => {}
            }
        }
    }

    fn edge(&self, pred: BlockId, succ: BlockId, contents: &mut Contents) -> Result<(), Flaw> {
        let phis = self.function.blocks[succ].phis.iter().zip(&self.allocation.blocks[succ].phis);
        let phis = phis.filter(|(phi, _)| phi.result.bank() == Some(self.bank));
        for (phi, &location) in phis.clone() {
            let mut inputs = phi.inputs.iter().filter(|&&(block, _)| block == pred);
            inputs.try_for_each(|&(_, input)| self.expect(contents, location, input))?;
        }
        phis.for_each(|(phi, &location)| contents.set(location, phi.result));
        Ok(())
    }

    fn expect(&self, contents: &Contents, location: Location, mut expected: Dword) -> Result<(), Flaw> {
        while let Some(source) = expected.value().and_then(|value| self.pin_sources[value]) {
            expected = source;
        }
        match contents.get(location) {
            found if found == expected || expected == Dword::Undef => Ok(()),
            found => Err(Flaw::WrongValue { location, expected, found }),
        }
    }
}

/// What a bank's first file, its AGPRs and its slots hold. Beyond the end of each, nothing is known.
#[derive(Clone, Default)]
struct Contents([Vec<Dword>; 3]);

impl Contents {
    fn address(location: Location) -> (usize, usize) {
        match location {
            Location::Reg(reg) => (usize::from(reg.file == RegFile::Agpr), reg.index.into()),
            Location::Lane(slot) | Location::Stack(slot) => (2, slot as usize),
        }
    }

    fn get(&self, location: Location) -> Dword {
        let (space, index) = Self::address(location);
        self.0[space].get(index).copied().unwrap_or(Dword::Undef)
    }

    fn set(&mut self, location: Location, dword: Dword) {
        let (space, index) = Self::address(location);
        let space = &mut self.0[space];
        if index >= space.len() && dword != Dword::Undef {
            space.resize(index + 1, Dword::Undef);
        }
        space.get_mut(index).into_iter().for_each(|held| *held = dword);
    }

    /// Forgets whatever `other` does not confirm, and tells whether there was any such thing.
    fn meet(&mut self, other: &Contents) -> bool {
        let mut is_changed = false;
        for (own, other) in self.0.iter_mut().zip(&other.0) {
            for (index, held) in own.iter_mut().enumerate() {
                if *held != Dword::Undef && other.get(index) != Some(held) {
                    (*held, is_changed) = (Dword::Undef, true);
                }
            }
        }
        is_changed
    }
}
