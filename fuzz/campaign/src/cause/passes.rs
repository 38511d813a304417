//! Finds the pass to blame, with LLVM's `-opt-bisect-limit`.

use wavecheck_case::{Compiler, Job};
use wavecheck_judge::Judge;
use wavecheck_reduce::Reproducer;

/// The first optional pass with which the finding appears. There is none if it appears without any,
/// or if the compiler cannot skip passes.
pub(super) fn blamed(reduced: &Reproducer, compiler: &dyn Compiler, key: &str) -> Option<String> {
    compiler.llvm_major()?;
    let judge = Judge::new(&reduced.subject).ok()?;
    let failing_with = |limit: usize| {
        let options = [format!("-opt-bisect-limit={limit}")];
        let job = Job { options: &options, assemble: false, ..reduced.subject.job() };
        judge.judge_job(compiler, &job).ok().filter(|judgement| judgement.finding(key).is_some())
    };
    let log = failing_with(i32::MAX as usize - 1)?.log;
    let passes = Vec::from_iter(log.lines().filter_map(pass_name));
    let first_bad = Vec::from_iter(0..passes.len()).partition_point(|&limit| failing_with(limit).is_none());
    Some((*passes.get(first_bad.checked_sub(1)?)?).to_owned())
}

/// The name in `BISECT: running pass (N) NAME on UNIT`.
fn pass_name(line: &str) -> Option<&str> {
    let (_, rest) = line.strip_prefix("BISECT: running pass (")?.split_once(") ")?;
    Some(rest.split_once(" on ")?.0)
}
