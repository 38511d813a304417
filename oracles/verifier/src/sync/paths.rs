//! Removes paths that no wave can take, on which a missing wait or gap does no harm.
//!
//! LLVM writes a constant branch as a test of an EXEC that has lanes, and an if-else as two branches
//! of which the first decides the second. Where an edge decides a later branch, it gets its own copies
//! of the blocks up to that branch.

use std::collections::BTreeMap;

use smallvec::{SmallVec, smallvec};
use wavecheck_isa::{Control, Opcode};

use super::flags::Flags;
use crate::program::{Block, Flow, Program, Step, in_reverse_post_order};

/// How many blocks, of how many instructions, an edge is followed through. This keeps the work linear.
const MAX_BLOCKS: usize = 4;
const MAX_BLOCK_LENGTH: usize = 256;

struct Paths<'a> {
    program: &'a Program<'a>,
    /// The function's blocks, then the copies.
    blocks: Vec<Block>,
    /// The copy of a block that has one given successor.
    copies: BTreeMap<(usize, usize), usize>,
}

pub(super) fn feasible(program: &Program, blocks: &[Block]) -> Vec<Block> {
    let mut paths = Paths { program, blocks: blocks.to_vec(), copies: BTreeMap::new() };
    let at_ends: Vec<_> =
        (0..blocks.len()).map(|block| Flags::after(program.module, paths.steps(block))).collect();
    for (block, flags) in at_ends.iter().enumerate() {
        if let Some(next) = paths.decided(block, flags) {
            paths.blocks[block].successors = smallvec![next];
        }
    }
    let successors: Vec<_> =
        at_ends.iter().enumerate().map(|(block, flags)| paths.successors(block, flags)).collect();
    paths.blocks.iter_mut().zip(successors).for_each(|(block, successors)| block.successors = successors);
    if blocks.is_empty() { Vec::new() } else { in_reverse_post_order(paths.blocks, 0) }
}

impl<'a> Paths<'a> {
    fn steps(&self, block: usize) -> &'a [Step<'a>] {
        &self.program.steps[self.blocks[block].insts.clone()]
    }

    /// The successor that a block's conditional branch leads to when it is taken, or when it is not.
    fn side(&self, block: usize, is_taken: bool) -> Option<usize> {
        let Block { insts, successors, .. } = &self.blocks[block];
        let Flow::Branch(target) = self.steps(block).last()?.flow else { return None };
        let start = if is_taken { target } else { insts.end };
        successors.iter().copied().find(|&next| self.blocks[next].insts.start == start)
    }

    /// The only block that can follow this one, given the flags at its end.
    fn decided(&self, block: usize, flags: &Flags) -> Option<usize> {
        match self.blocks[block].successors[..] {
            [only] => Some(only),
            _ => self.side(block, flags.takes(self.steps(block).last()?)?),
        }
    }

    fn successors(&mut self, block: usize, at_end: &Flags) -> SmallVec<[usize; 2]> {
        let (module, steps) = (self.program.module, self.steps(block));
        let if_empty = match steps.last().map(Step::opcode) {
            Some(Opcode::Control(Control::CbranchExecz)) => self.side(block, true),
            Some(Opcode::Control(Control::CbranchExecnz)) => self.side(block, false),
            _ => None,
        };
        let successors = self.blocks[block].successors.clone();
        let has_choice = matches!(successors[..], [a, b] if a != b);
        let follow = |next| {
            let is_empty = has_choice && Some(next) == if_empty;
            let flags = if is_empty { Flags::after_emptying(module, steps) } else { at_end.clone() };
            self.enter(next, flags, MAX_BLOCKS)
        };
        successors.into_iter().map(follow).collect()
    }

    /// The block, or a copy of it that leads only where these flags allow.
    fn enter(&mut self, block: usize, mut flags: Flags, budget: usize) -> usize {
        if budget == 0 || self.steps(block).len() > MAX_BLOCK_LENGTH {
            return block;
        }
        flags.run(self.steps(block));
        let Some(next) = self.decided(block, &flags) else { return block };
        let next = self.enter(next, flags, budget - 1);
        if self.blocks[block].successors[..] == [next] {
            return block;
        }
        *self.copies.entry((block, next)).or_insert_with(|| {
            self.blocks.push(Block { successors: smallvec![next], ..self.blocks[block].clone() });
            self.blocks.len() - 1
        })
    }
}
