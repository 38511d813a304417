//! Keeps memory instructions safe to replay.
//!
//! After a page fault, hardware issues a whole run of adjacent memory instructions again. So no
//! instruction of a run may overwrite what any of them reads, and a store may not follow a load.

use wavecheck_isa::{Control, Unit};

use crate::finish::code::{Code, Regs, Step, overlap};

#[derive(Default)]
struct Run {
    unit: Option<Unit>,
    reads: Regs,
    writes: Regs,
}

pub fn break_replayable(code: &mut Code) {
    let machine = code.machine;
    let mut run = Run::default();
    code.rewrite(|_, step, steps| {
        let Some(step) = step else { return };
        let mut units = step.insts().iter().map(|inst| inst.info().unit);
        match units.find(|&unit| unit != Unit::Pseudo) {
            None => {}
            Some(unit @ (Unit::Smem | Unit::Vmem)) => {
                let (reads, writes) = (step.reads(machine), step.writes(machine));
                let continues = run.unit == Some(unit) && !run.writes.is_empty();
                let is_unsafe = || {
                    writes.is_empty()
                        || overlap(&writes, &reads)
                        || overlap(&writes, &run.reads)
                        || overlap(&run.writes, &run.reads)
                };
                let breaks = continues && is_unsafe();
                steps.extend(breaks.then(|| Step::control(Control::Nop, 0)));
                if breaks || run.unit != Some(unit) {
                    run = Run { unit: Some(unit), ..Run::default() };
                }
                for reg in reads {
                    run.reads.extend((!run.reads.contains(&reg)).then_some(reg));
                }
                run.writes.extend(writes);
            }
            Some(_) => run.unit = None,
        }
        steps.push(step);
    });
}
