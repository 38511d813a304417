//! Waits and hazards: what software must do because hardware does not interlock.

mod flags;
mod hazards;
mod mfma;
mod paths;
mod pipeline;
mod sgpr_reads;
mod waits;
mod wmma;

use wavecheck_isa::Target;

use crate::program::Program;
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
        let blocks = &paths::feasible(program, &routine.blocks);
        violations.extend(waits::check(program, routine, blocks, summary, facts));
        violations.extend(hazards::check(program, blocks));
        if guards_sgpr_reads {
            violations.extend(sgpr_reads::check(program, blocks));
        }
    }
}
