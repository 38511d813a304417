//! Waits and hazards: what software must do because hardware does not interlock.

mod hazards;
mod mfma;
mod pipeline;
mod sgpr_reads;
mod waits;
mod wmma;

use wavecheck_isa::{Control, Opcode, Reg, Target};

use crate::program::{Block, Flow, Program};
use crate::values::Summary;
use crate::{Facts, Violation};

pub(crate) fn check(
    program: &Program,
    summaries: &[Summary],
    facts: &Facts,
    violations: &mut Vec<Violation>,
) {
    let guards_sgpr_reads = program.machine.target == Target::Gfx1201 && sgpr_reads::is_guarded(program);
    for (routine, summary) in program.routines.iter().zip(summaries) {
        let blocks = &without_idle_edges(program, &routine.blocks);
        violations.extend(waits::check(program, routine, blocks, summary, facts));
        violations.extend(hazards::check(program, blocks));
        if guards_sgpr_reads {
            violations.extend(sgpr_reads::check(program, blocks));
        }
    }
}

/// LLVM writes a branch that is never or always taken as a test of an EXEC that its block has left
/// alone. The edge for an empty EXEC then stands for no real path.
fn without_idle_edges(program: &Program, blocks: &[Block]) -> Vec<Block> {
    let prune = |block: &Block| {
        let steps = &program.steps[block.insts.clone()];
        let idle_start = steps.last().and_then(|last| match (last.opcode(), last.flow) {
            _ if block.successors.len() < 2 || steps.iter().any(|step| step.writes_to(Reg::EXEC)) => None,
            (Opcode::Control(Control::CbranchExecz), Flow::Branch(target)) if target != block.insts.end => {
                Some(target)
            }
            (Opcode::Control(Control::CbranchExecnz), Flow::Branch(target)) if target != block.insts.end => {
                Some(block.insts.end)
            }
            _ => None,
        });
        let mut pruned = block.clone();
        pruned.successors.retain(|next| Some(blocks[*next].insts.start) != idle_start);
        pruned
    };
    blocks.iter().map(prune).collect()
}
