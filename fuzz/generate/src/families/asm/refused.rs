//! Asm statements that a compiler should refuse with a diagnostic, and never crash on.

use wavecheck_case::Promise;
use wavecheck_isa::{Features, RegFile, Target};

use super::statement::{self, Constraint, Statement};
use crate::builder::{I32, Ty};
use crate::generator::Generator;

/// Outputs that need more VGPRs than the function is sure to have.
pub fn over_budget(g: &mut Generator) {
    const WIDTH: u32 = 32;
    g.promise = Promise::MayNotFit;
    let mut statement = Statement::default();
    for _ in 0..g.frame.attributes.ceiling(RegFile::Vgpr).min(256) / WIDTH + g.dice.range(1..=2) {
        statement.output(Constraint::File(RegFile::Vgpr), I32.times(WIDTH), false);
    }
    statement.write_probe(g, true).into_iter().for_each(|result| g.offer(result));
}

/// A constraint that parses as IR, its output's type, and the targets on which it names nothing.
type Invalid = (&'static str, Ty, fn(Target) -> bool);

const INVALID: &[Invalid] = &[
    ("={v[1:2]}", I32.times(2), |target| target.has(Features::ALIGNED_TUPLES)),
    ("={a[3:6]}", I32.times(4), |target| target.has(Features::ALIGNED_TUPLES)),
    ("={s[1:2]}", I32.times(2), |_| true),
    ("={s[6:9]}", I32.times(4), |_| true),
    ("={v1024}", I32, |_| true),
    ("={v[254:257]}", I32.times(4), |target| target.facts().vgprs == 256),
    ("={s200}", I32, |_| true),
    ("={v[7:4]}", I32.times(4), |_| true),
    ("={v[0:1]}", I32.times(4), |_| true),
    ("=a", I32, |target| !target.has_agprs()),
    ("=v", I32.times(33), |_| true),
    ("=q", I32, |_| true),
];

pub fn invalid(g: &mut Generator) {
    let target = g.target();
    let candidates = INVALID.iter().filter(|(_, _, is_invalid)| is_invalid(target));
    let Some(&(constraint, ty, _)) = g.dice.among(candidates) else { return };
    g.promise = Promise::Invalid;
    let result = statement::call(g, &"", constraint, &[ty], &[], true)[0];
    let first = g.convert(result, I32);
    g.offer(first);
}
