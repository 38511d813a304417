//! Waits, hazards, errata and the memory model: what software must do because hardware does not.

mod alu_wait;
mod clauses;
mod errata;
mod flags;
mod forwarding;
mod hazards;
mod model;
mod paths;
mod sgpr_reads;
mod waits;

use wavecheck_isa::Errata;

use self::hazards::Hazards;
use crate::graph::Graph;
use crate::program::Program;
use crate::values::Summary;
use crate::{Facts, Violation};

pub(crate) fn check(
    program: &Program,
    summaries: &[Summary],
    calls: &Graph,
    facts: &Facts,
    violations: &mut Vec<Violation>,
) {
    let (machine, sgpr_reads) = (program.machine, sgpr_reads::Form::of(program));
    let hazards = Hazards::of(machine.target);
    let callers = calls.reversed(|_| true);
    for (index, (routine, summary)) in program.routines.iter().zip(summaries).enumerate() {
        let blocks = &paths::feasible(program, &routine.blocks);
        // The descriptors of the kernels that can reach the function.
        let kernels = callers.reach(index).into_iter().filter_map(|it| program.routines.get(it)?.kernel);
        let kernels = Vec::from_iter(kernels.map(|kernel| &kernel.descriptor));
        let has_lds = !kernels.iter().any(|kernel| kernel.tg_split);
        violations.extend(waits::check(program, routine, blocks, summary, has_lds));
        violations.extend(hazards.check(program, blocks));
        violations.extend(hazards::lasting::check(program, blocks));
        violations.extend(errata::check(program, routine, blocks));
        violations.extend(model::check(program, facts, index, blocks, summary, &kernels));
        if let Some(form) = sgpr_reads {
            violations.extend(form.check(program, facts, routine, blocks));
        }
        if machine.suffers(Errata::PARTIAL_FORWARDING) {
            violations.extend(forwarding::check(program, blocks));
        }
        if machine.suffers(Errata::REPLAYS_CLAUSES) {
            violations.extend(clauses::check(program, blocks));
        }
    }
}
