//! Requests to the scheduler and the hardware, which change no result.

use super::{Row, row};
use crate::Feature;
use crate::builder::{I16, Value};
use crate::generator::Generator;

pub const ROWS: &[Row] = &[
    row(Feature::SchedulingBarrier, 2, |g| g.allows_convergent(), barrier),
    row(Feature::SchedulingBarrier, 3, |g| g.allows_convergent(), groups),
    row(Feature::Iglp, 4, |g| g.allows_convergent() && !g.features.contains(Feature::Iglp), iglp),
    row(Feature::Priority, 1, |g| g.allows_convergent(), priority),
];

/// The classes of instruction that the masks name, as AMDGPUUsage lists them under `llvm.amdgcn.sched.barrier`.
const CLASSES: u32 = 11;

fn any_class(g: &mut Generator) -> u32 {
    1 << g.dice.below(CLASSES)
}

fn barrier(g: &mut Generator) {
    let allowed = (0..g.dice.below(3)).fold(0, |mask, _| mask | any_class(g));
    g.ir.intrinsic_all("amdgcn.sched.barrier", &[], &[Value::i32(allowed)]);
}

/// A pipeline: so many instructions of one class, then so many of the next.
fn groups(g: &mut Generator) {
    let pipeline = g.dice.below(2);
    for _ in 0..g.dice.range(2..=5) {
        let arguments = [any_class(g), g.dice.range(1..=4), pipeline].map(Value::i32);
        g.ir.intrinsic_all("amdgcn.sched.group.barrier", &[], &arguments);
    }
}

fn iglp(g: &mut Generator) {
    g.ir.intrinsic_all("amdgcn.iglp.opt", &[], &[Value::i32(g.dice.below(4))]);
}

fn priority(g: &mut Generator) {
    match g.dice.below(3) {
        0 => g.ir.intrinsic_all("amdgcn.s.setprio", &[], &[Value::int(I16, g.dice.below(4).into())]),
        1 => g.ir.intrinsic_all("amdgcn.s.sleep", &[], &[Value::i32(g.dice.below(3))]),
        _ => g.ir.intrinsic_all("amdgcn.wave.barrier", &[], &[]),
    };
}
