//! Waits and hazards: what software must do because hardware does not interlock.

mod flags;
mod hazards;
mod paths;
mod sgpr_reads;
mod waits;

use wavecheck_isa::Target;

use self::hazards::Hazards;
use crate::Violation;
use crate::program::Program;
use crate::values::Summary;

pub(crate) fn check(program: &Program, summaries: &[Summary], violations: &mut Vec<Violation>) {
    let guards_sgpr_reads = program.machine.target == Target::Gfx1201 && sgpr_reads::is_guarded(program);
    let hazards = Hazards::of(program.machine.target);
    for (routine, summary) in program.routines.iter().zip(summaries) {
        let blocks = &paths::feasible(program, &routine.blocks);
        violations.extend(waits::check(program, routine, blocks, summary));
        violations.extend(hazards.check(program, blocks));
        if guards_sgpr_reads {
            violations.extend(sgpr_reads::check(program, blocks));
        }
    }
}
