//! Blocks, and the jumps between them. Blocks are made in layout order, so a forward jump is first
//! a [`Departure`], and lands once its target exists.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use wavecheck_ir::IntPredicate;
use wavecheck_isa::{self as isa, Control};

use super::{Bool, Builder, Mask, WordOp, ZERO};
use crate::error::Result;
use crate::mir::{Bank, Block, BlockId, Dword, Phi, Tuple};

/// A way out of a block that has no target yet.
#[derive(Clone, Copy, Debug)]
pub struct Departure {
    pub block: BlockId,
    /// It is the block's conditional branch, rather than the path taken otherwise.
    is_branch: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Jumps {
    condition: Option<Control>,
    taken: Option<BlockId>,
    otherwise: Option<BlockId>,
}

impl Builder {
    pub fn current_block(&self) -> BlockId {
        self.current
    }

    /// Starts a block that nothing leads to yet.
    pub fn open_block(&mut self) -> BlockId {
        self.current = self.function.blocks.push(Block { loop_depth: self.loop_depth, ..Block::default() });
        self.current
    }

    /// Starts a block that the current one falls into.
    fn next_block(&mut self) -> BlockId {
        let departure = self.leave();
        let block = self.open_block();
        self.land(departure, block);
        block
    }

    /// Nothing can follow a conditional branch in its own block.
    pub(super) fn leave_closed_block(&mut self) {
        if self.jumps[self.current].condition.is_some() {
            self.next_block();
        }
    }

    /// Leaves the current block wherever no branch has.
    pub fn leave(&self) -> Departure {
        Departure { block: self.current, is_branch: false }
    }

    pub fn branch(&mut self, condition: Control) -> Departure {
        self.leave_closed_block();
        self.jumps[self.current].condition = Some(condition);
        Departure { block: self.current, is_branch: true }
    }

    /// Branches if a value that is the same in all active lanes equals `expected`.
    pub fn branch_if(&mut self, value: Bool, expected: bool) -> Departure {
        self.set_scc(value);
        self.keep();
        self.branch(if expected { Control::CbranchScc1 } else { Control::CbranchScc0 })
    }

    pub fn land(&mut self, departure: Departure, target: BlockId) {
        let jumps = &mut self.jumps[departure.block];
        *(if departure.is_branch { &mut jumps.taken } else { &mut jumps.otherwise }) = Some(target);
    }

    /// The same departure from a block that has no other, as a PHI's predecessor must be. It may
    /// start a block.
    pub fn isolate(&mut self, departure: Departure) -> Departure {
        if self.jumps[departure.block].condition.is_none() {
            return departure;
        }
        let block = self.open_block();
        self.land(departure, block);
        self.leave()
    }

    /// Adds an edge to the graph that lanes follow.
    pub fn link_lanes(&mut self, from: BlockId, to: BlockId) {
        self.function.blocks[from].logical_succs.push(to);
    }

    /// Adds PHIs without inputs to the current block.
    pub fn add_phis(&mut self, results: &[Dword]) {
        let phis = &mut self.function.blocks[self.current].phis;
        phis.extend(results.iter().map(|&result| Phi { result, inputs: SmallVec::new() }));
    }

    /// Gives one input each to a block's PHIs from a position on.
    pub fn feed_phis(&mut self, block: BlockId, first: usize, from: BlockId, inputs: &[Dword]) {
        for (phi, &input) in self.function.blocks[block].phis[first..].iter_mut().zip(inputs) {
            phi.inputs.push((from, input));
        }
    }

    pub fn set_exec(&mut self, mask: Mask) {
        self.set_mask_register(self.machine.exec(), mask);
    }

    /// Ends the current block with an instruction that leaves the function.
    pub fn terminate(&mut self, inst: isa::Inst) {
        self.function.blocks[self.current].terminators.push(inst);
    }

    /// Repeats `attempt` for the lanes in which it has not yet succeeded, and each time runs
    /// `on_success` for those in which it just has. Only vector values may leave the loop.
    pub fn until_each_lane_succeeds<T, U>(
        &mut self,
        attempt: impl FnOnce(&mut Self) -> Result<(Bool, T)>,
        on_success: impl FnOnce(&mut Self, T) -> Result<U>,
    ) -> Result<U> {
        let all = self.lanes_where(Bool::Const(true));
        let before = self.current;
        self.loop_depth += 1;
        let head = self.next_block();
        let (succeeds, state) = attempt(self)?;
        let done = self.lanes_where(succeeds);
        let rest = self.other_lanes(done);
        self.next_block();
        self.set_exec(done);
        let skip = self.branch(Control::CbranchExecz);
        let body = self.next_block();
        let result = on_success(self, state)?;
        let latch = self.next_block();
        self.land(skip, latch);
        self.set_exec(rest);
        let again = self.branch(Control::CbranchExecnz);
        self.land(again, head);
        self.loop_depth -= 1;
        self.set_exec(all);
        let after = self.next_block();
        for (from, to) in [(before, head), (head, head), (head, body), (body, after)] {
            self.link_lanes(from, to);
        }
        Ok(result)
    }

    /// Runs `body` on 0, 1, 2 and so on, in each lane as many times as its own `count` says.
    pub fn repeat(&mut self, count: Dword, body: impl FnOnce(&mut Self, Dword)) {
        self.fold(count, &[], |b, index, _| {
            body(b, index);
            Tuple::new()
        });
    }

    /// Like [`Self::repeat`], but each round turns a state into the next one. It gives each lane's last.
    pub fn fold(
        &mut self,
        count: Dword,
        initial: &[Dword],
        body: impl FnOnce(&mut Self, Dword, &[Dword]) -> Tuple,
    ) -> Tuple {
        let all = self.lanes_where(Bool::Const(true));
        let before = self.current;
        self.loop_depth += 1;
        let head = self.next_block();
        let index = self.fresh(Bank::Scalar, 1)[0];
        let state = self.fresh(Bank::Vector, initial.len());
        self.add_phis(&[&[index], &state[..]].concat());
        self.feed_phis(head, 0, before, &[&[ZERO], initial].concat());
        let goes_on = self.compare_words(IntPredicate::Ult, index, count);
        let going_on = self.lanes_where(goes_on);
        self.next_block();
        self.set_exec(going_on);
        let done = self.branch(Control::CbranchExecz);
        let round = self.next_block();
        let next_state = body(self, index, &state);
        let next = self.word_by(WordOp::Add, index, 1);
        self.feed_phis(head, 0, round, &[&[next], &next_state[..]].concat());
        let again = self.leave();
        self.land(again, head);
        self.loop_depth -= 1;
        let restore = self.open_block();
        self.land(done, restore);
        self.set_exec(all);
        let after = self.next_block();
        for (from, to) in [(before, head), (head, round), (round, head), (head, after)] {
            self.link_lanes(from, to);
        }
        state
    }

    pub(super) fn write_jumps(&mut self) {
        for (id, block) in &mut self.function.blocks {
            let Jumps { condition, taken, otherwise } = self.jumps[id];
            for (opcode, target) in
                [condition.zip(taken), Some(Control::Branch).zip(otherwise)].into_iter().flatten()
            {
                block.terminators.push(isa::Inst::new(opcode, [isa::Operand::Imm(target.index() as i64)]));
                block.linear_succs.push(target);
            }
        }
    }
}
