//! Finds where lanes that part at one branch can meet again.
//!
//! Each successor of the branch starts a label of its own, which flows forwards. A block that two labels
//! reach is a join, and starts a new label. The search ends when all lanes are known to be at one block.
//! It works outwards through the cycles around the branch; any other cycle counts as one node.

use std::collections::BTreeMap;

use super::{Cfg, CycleId, Cycles};
use crate::BlockId;

/// What follows from one divergent branch.
pub enum Effect {
    /// Lanes may arrive at this block together by different edges.
    Join(BlockId),
    /// Lanes may leave this cycle in different iterations.
    DivergentExit(CycleId),
    /// Lanes may be in this irreducible cycle in different iterations.
    OutOfStep(CycleId),
}

pub fn divergent_branch_effects(cfg: &Cfg, cycles: &Cycles, branch: BlockId) -> Vec<Effect> {
    let mut search = Search { cycles, branch, frontier: BTreeMap::new(), effects: Vec::new() };
    cfg.successors(branch).iter().for_each(|&successor| search.reach(successor, Label::Edge(successor)));
    for cycle in cycles.around(branch) {
        if !cycles[cycle].is_reducible() {
            search.effects.push(Effect::OutOfStep(cycle));
        }
        search.advance(cfg, Some(cycle));
        if search.frontier.len() > 1 {
            search.leave(cycle);
        }
    }
    search.advance(cfg, None);
    search.effects
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Label {
    /// The lanes that took the branch's edge to this block.
    Edge(BlockId),
    /// The lanes that met in this block.
    Met(BlockId),
}

struct Search<'a> {
    cycles: &'a Cycles,
    branch: BlockId,
    /// The labels that have yet to flow on, by the position of their block.
    frontier: BTreeMap<u32, Label>,
    effects: Vec<Effect>,
}

impl Search<'_> {
    /// The outermost cycle that holds `block` but not the branch.
    fn foreign_cycle(&self, block: BlockId) -> Option<CycleId> {
        self.cycles.around(block).take_while(|&cycle| !self.cycles.contains(cycle, self.branch)).last()
    }

    fn reach(&mut self, block: BlockId, label: Label) {
        let foreign = self.foreign_cycle(block);
        let node = foreign.map_or(block, |cycle| self.cycles[cycle].header);
        let held = self.frontier.entry(self.cycles.position(node)).or_insert(label);
        if *held != label && *held != Label::Met(node) {
            *held = Label::Met(node);
            self.effects.push(match foreign {
                Some(cycle) if !self.cycles[cycle].is_reducible() => Effect::OutOfStep(cycle),
                _ => Effect::Join(node),
            });
        }
    }

    /// Lets labels flow through the body of a cycle, or through the whole function.
    fn advance(&mut self, cfg: &Cfg, within: Option<CycleId>) {
        let cycles = self.cycles;
        let body = within.map_or(0..u32::MAX, |cycle| {
            let header = cycles.position(cycles[cycle].header);
            header + 1..header + cycles[cycle].blocks.len() as u32
        });
        while self.frontier.len() > 1
            && let Some((&position, &label)) = self.frontier.range(body.clone()).next()
        {
            self.frontier.remove(&position);
            let block = cycles.order()[position as usize];
            let targets =
                self.foreign_cycle(block).map_or(cfg.successors(block), |cycle| &cycles[cycle].exits);
            targets.iter().for_each(|&target| self.reach(target, label));
        }
    }

    /// Some lanes have left the cycle. Those that go round again may take any exit later.
    fn leave(&mut self, cycle: CycleId) {
        self.effects.push(Effect::DivergentExit(cycle));
        let cycles = self.cycles;
        let header = cycles[cycle].header;
        self.frontier.remove(&cycles.position(header));
        cycles[cycle].exits.iter().for_each(|&exit| self.reach(exit, Label::Met(header)));
    }
}
