//! The nest of cycles: loops, generalised to irreducible control flow.
//!
//! An outermost cycle is a strongly connected component, and its header is the block of it that a
//! depth-first search meets first. Its children are the cycles that remain without the header.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::Cfg;
use crate::BlockId;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CycleId(u32);
entity_impl!(CycleId, "cycle");

#[derive(Debug, Clone)]
pub struct Cycle {
    pub header: BlockId,
    /// The blocks that an edge from outside leads to, the header first.
    pub entries: Vec<BlockId>,
    /// Its blocks and those of its descendants, as they stand in [`Cycles::order`].
    pub blocks: Vec<BlockId>,
    /// The blocks outside it that its edges lead to.
    pub exits: Vec<BlockId>,
    pub parent: Option<CycleId>,
    /// 1 for an outermost cycle.
    pub depth: u32,
}

impl Cycle {
    pub fn is_reducible(&self) -> bool {
        self.entries.len() == 1
    }
}

#[derive(Debug, Clone)]
pub struct Cycles {
    cycles: PrimaryMap<CycleId, Cycle>,
    innermost: SecondaryMap<BlockId, Option<CycleId>>,
    order: Vec<BlockId>,
    positions: SecondaryMap<BlockId, u32>,
}

impl Index<CycleId> for Cycles {
    type Output = Cycle;

    fn index(&self, cycle: CycleId) -> &Cycle {
        &self.cycles[cycle]
    }
}

impl Cycles {
    pub fn new(cfg: &Cfg) -> Self {
        let positions = SecondaryMap::with_default(u32::MAX);
        let mut nest =
            Self { cycles: PrimaryMap::new(), innermost: SecondaryMap::new(), order: Vec::new(), positions };
        let mut preorder = SecondaryMap::<BlockId, u32>::new();
        cfg.preorder.iter().zip(0..).for_each(|(&block, index)| preorder[block] = index);
        for &header in cfg.preorder.iter().rev() {
            let descends =
                |block| preorder[block] >= preorder[header] && cfg.rpo_index(block) >= cfg.rpo_index(header);
            nest.find_cycle(cfg, header, descends);
        }
        nest.arrange(cfg);
        nest
    }

    /// Every cycle, each before its parent.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (CycleId, &Cycle)> + ExactSizeIterator {
        self.cycles.iter()
    }

    pub fn innermost(&self, block: BlockId) -> Option<CycleId> {
        self.innermost[block]
    }

    /// The cycles that hold a block, from the innermost outwards.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = CycleId> + '_ {
        std::iter::successors(self.innermost[block], |&cycle| self[cycle].parent)
    }

    pub fn contains(&self, cycle: CycleId, block: BlockId) -> bool {
        let first = self.positions[self[cycle].header];
        (first..first + self[cycle].blocks.len() as u32).contains(&self.positions[block])
    }

    /// Whether every cycle has one entry.
    pub fn is_reducible(&self) -> bool {
        self.cycles.values().all(Cycle::is_reducible)
    }

    /// The reachable blocks, with each cycle contiguous and its header first. Every edge leads forwards,
    /// but for those from inside a cycle to its header.
    pub fn order(&self) -> &[BlockId] {
        &self.order
    }

    /// A reachable block's index in [`Self::order`].
    pub fn position(&self, block: BlockId) -> u32 {
        self.positions[block]
    }

    /// Gathers the descendants of `header` that reach it. Those below it have had their turn.
    fn find_cycle(&mut self, cfg: &Cfg, header: BlockId, descends: impl Fn(BlockId) -> bool) {
        let mut work: Vec<_> =
            cfg.predecessors(header).iter().copied().filter(|&block| descends(block)).collect();
        if work.is_empty() {
            return;
        }
        let (blocks, exits) = Default::default();
        let id =
            self.cycles.push(Cycle { header, entries: vec![header], blocks, exits, parent: None, depth: 1 });
        self.innermost[header] = Some(id);
        while let Some(block) = work.pop() {
            let reached = match self.around(block).last() {
                Some(outermost) if outermost == id => continue,
                Some(child) => {
                    self.cycles[child].parent = Some(id);
                    self[child].entries.clone()
                }
                None => {
                    self.innermost[block] = Some(id);
                    vec![block]
                }
            };
            for block in reached {
                let before = work.len();
                work.extend(cfg.predecessors(block).iter().copied().filter(|&source| descends(source)));
                if work.len() - before < cfg.predecessors(block).len() {
                    self.cycles[id].entries.push(block);
                }
            }
        }
    }

    /// Lays out the blocks in reverse postorder, with each cycle gathered where its header stands.
    fn arrange(&mut self, cfg: &Cfg) {
        let mut sizes = SecondaryMap::<CycleId, u32>::new();
        cfg.reverse_postorder()
            .iter()
            .flat_map(|&block| self.around(block))
            .for_each(|cycle| sizes[cycle] += 1);
        let (mut next_outside, mut next_inside) = (0, SecondaryMap::<CycleId, u32>::new());
        self.order = cfg.reverse_postorder().to_vec();
        for &block in cfg.reverse_postorder() {
            let headed = self.innermost[block].filter(|&cycle| self[cycle].header == block);
            let around = headed.map_or(self.innermost[block], |cycle| self[cycle].parent);
            let next = around.map_or(&mut next_outside, |cycle| &mut next_inside[cycle]);
            let position = *next;
            *next += headed.map_or(1, |cycle| sizes[cycle]);
            (self.positions[block], self.order[position as usize]) = (position, block);
            if let Some(cycle) = headed {
                next_inside[cycle] = position + 1;
                self.cycles[cycle].depth = around.map_or(1, |parent| self[parent].depth + 1);
            }
        }
        for id in self.cycles.keys() {
            let first = self.positions[self[id].header] as usize;
            self.cycles[id].blocks = self.order[first..][..sizes[id] as usize].to_vec();
            let targets = self[id].blocks.iter().flat_map(|&block| cfg.successors(block)).copied();
            let mut exits: Vec<_> = targets.filter(|&target| !self.contains(id, target)).collect();
            exits.sort_unstable_by_key(|&exit| self.positions[exit]);
            exits.dedup();
            self.cycles[id].exits = exits;
        }
    }
}
