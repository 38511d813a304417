//! Splits a function into blocks.

use std::ops::Range;

use smallvec::SmallVec;
use wavecheck_isa::{Control, Module, Opcode, Operand};

use super::Step;

/// How far before its `s_setpc_b64` a long branch computes its target.
const LONG_BRANCH_LENGTH: usize = 12;
/// The trap that `llvm.trap` raises, which does not come back.
const FATAL_TRAP: i64 = 2;

/// Where execution goes after an instruction. Targets are instruction indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    Next,
    Jump(usize),
    /// To the target or to the next instruction.
    Branch(usize),
    Call,
    /// A return or a tail call.
    Leave,
    End,
}

impl Flow {
    /// Whether the next instruction in the text can be the next to run.
    pub fn falls_through(self) -> bool {
        matches!(self, Self::Next | Self::Branch(_))
    }
}

#[derive(Clone)]
pub(crate) struct Block {
    pub insts: Range<usize>,
    /// Indices of blocks.
    pub successors: SmallVec<[usize; 2]>,
    /// Whether it can be entered in more than one way.
    pub is_join: bool,
}

/// Sets each step's flow, and gives the blocks that `entry` reaches, in reverse post-order.
pub(super) fn build(module: &Module, steps: &mut [Step], insts: Range<usize>, entry: usize) -> Vec<Block> {
    let mut starts = vec![entry];
    for inst in insts.clone() {
        let flow = flow(module, &insts, inst);
        steps[inst].flow = flow;
        match flow {
            Flow::Jump(target) | Flow::Branch(target) => starts.extend([target, inst + 1]),
            Flow::Leave | Flow::End => starts.push(inst + 1),
            Flow::Next | Flow::Call => {}
        }
    }
    starts.retain(|start| insts.contains(start));
    starts.sort_unstable();
    starts.dedup();
    // A target past the function's end has no block: LLVM leaves `unreachable` empty.
    let block_at = |inst: usize| starts.binary_search(&inst).ok();
    let ends = starts.iter().copied().skip(1).chain([insts.end]);
    let blocks = starts.iter().zip(ends).map(|(&start, end)| {
        let targets = match steps[end - 1].flow {
            Flow::Jump(target) => [Some(target), None],
            Flow::Branch(target) => [Some(target), Some(end)],
            Flow::Next | Flow::Call => [Some(end), None],
            Flow::Leave | Flow::End => [None, None],
        };
        Block {
            insts: start..end,
            successors: targets.into_iter().flatten().filter_map(block_at).collect(),
            is_join: false,
        }
    });
    block_at(entry).map_or_else(Vec::new, |entry| in_reverse_post_order(blocks.collect(), entry))
}

fn flow(module: &Module, function: &Range<usize>, index: usize) -> Flow {
    let inst = &module.insts[index];
    let Opcode::Control(op) = inst.opcode else { return Flow::Next };
    let target = || module.branch_target(index).unwrap_or(function.end);
    match op {
        Control::Branch | Control::AddPc => Flow::Jump(target()),
        Control::CbranchScc0
        | Control::CbranchScc1
        | Control::CbranchVccz
        | Control::CbranchVccnz
        | Control::CbranchExecz
        | Control::CbranchExecnz => Flow::Branch(target()),
        Control::Swappc | Control::Call => Flow::Call,
        Control::Setpc => long_branch_target(module, function, index).map_or(Flow::Leave, Flow::Jump),
        Control::Endpgm | Control::CodeEnd => Flow::End,
        Control::Trap if inst.operands[0].imm() == Some(FATAL_TRAP) => Flow::End,
        _ => Flow::Next,
    }
}

/// The label whose distance was added to the register that an `s_setpc_b64` jumps through.
fn long_branch_target(module: &Module, function: &Range<usize>, setpc: usize) -> Option<usize> {
    let address = module.insts[setpc].operands[0].reg()?;
    let before = &module.insts[setpc.saturating_sub(LONG_BRANCH_LENGTH).max(function.start)..setpc];
    let writes_address = |operands: &[Operand]| {
        operands.first().and_then(|dst| dst.reg()).is_some_and(|dst| dst.overlaps(address))
    };
    match before.iter().rev().find(|inst| writes_address(&inst.operands))?.operands.last()? {
        Operand::Expr(id) if !module.exprs[*id].text.contains('@') => module.exprs[*id].target,
        _ => None,
    }
}

/// Keeps the blocks that `entry` reaches, and marks their joins.
pub(crate) fn in_reverse_post_order(blocks: Vec<Block>, entry: usize) -> Vec<Block> {
    let mut entries = vec![0_u32; blocks.len()];
    let (mut order, mut stack) = (Vec::new(), vec![(entry, 0)]);
    entries[entry] = 1;
    while let Some((block, next)) = stack.pop() {
        let Some(&successor) = blocks[block].successors.get(next) else {
            order.push(block);
            continue;
        };
        stack.push((block, next + 1));
        entries[successor] += 1;
        if entries[successor] == 1 {
            stack.push((successor, 0));
        }
    }
    order.reverse();
    let mut rank = vec![0; blocks.len()];
    order.iter().enumerate().for_each(|(position, &block)| rank[block] = position);
    let renumbered = |&block: &usize| Block {
        insts: blocks[block].insts.clone(),
        successors: blocks[block].successors.iter().map(|&successor| rank[successor]).collect(),
        is_join: entries[block] > 1,
    };
    order.iter().map(renumbered).collect()
}
