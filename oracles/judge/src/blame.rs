//! Finds the pass to blame, with LLVM's `-opt-bisect-limit`.

use wavecheck_case::{BISECT_LINE, Compiler, Job};
use wavecheck_findings::{Finding, Judgement, Kind};

use crate::judge::Judge;

impl Judge<'_> {
    /// The first optional pass with which a finding appears. There is none if it appears without any,
    /// or if the compiler cannot skip passes.
    pub fn blamed_pass(&self, compiler: &dyn Compiler, finding: &Finding) -> Option<String> {
        compiler.llvm_major().filter(|_| finding.kind != Kind::Hang)?;
        let failing_with = |limit: usize| {
            let options = [format!("-opt-bisect-limit={limit}")];
            let assemble = finding.kind == Kind::InvalidCode;
            let judgement =
                self.judge_alone(compiler, &Job { options: &options, assemble, ..self.subject.job() });
            let is_it = |it: &Finding| {
                it.key == finding.key && (it.function.is_none() || it.function == finding.function)
            };
            judgement.ok().filter(|judgement| judgement.findings.iter().any(is_it))
        };
        let Judgement { log, .. } = failing_with(i32::MAX as usize - 1)?;
        let passes = Vec::from_iter(log.lines().filter_map(pass_name));
        let first_bad =
            Vec::from_iter(0..passes.len()).partition_point(|&limit| failing_with(limit).is_none());
        Some((*passes.get(first_bad.checked_sub(1)?)?).to_owned())
    }
}

/// The name in `BISECT: running pass (N) NAME on UNIT`.
fn pass_name(line: &str) -> Option<&str> {
    let (_, rest) = line.strip_prefix(BISECT_LINE)?.strip_prefix("running pass (")?.split_once(") ")?;
    Some(rest.split_once(" on ")?.0)
}
