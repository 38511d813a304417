//! Asks whether programs show one finding, with as little work as that allows. The minimizer does so at each step.

use wavecheck_case::{Compiled, Compiler, Failure, FirstFailure, Job, Subject};
use wavecheck_findings::{Finding, Judgement, Kind, WrongOutput};
use wavecheck_launch::ExpectedBuffer;

use crate::judge::Judge;

#[derive(Clone, Copy)]
pub struct Sought<'a> {
    pub kind: Kind,
    pub key: &'a str,
    /// Whether the compiler itself fails, so that there is no code to judge.
    pub is_failure: bool,
    /// Whether the output has to be assembled for the finding to show.
    pub assembles: bool,
}

impl<'a> Sought<'a> {
    pub fn of(finding: &'a Finding) -> Self {
        Self {
            kind: finding.kind,
            key: &finding.key,
            is_failure: finding.is_compilers_failure(),
            assembles: matches!(finding.kind, Kind::InvalidCode | Kind::Crash),
        }
    }
}

impl Judge<'_> {
    /// The judgement, if it has the finding.
    pub fn reproduce(&self, compiler: &dyn Compiler, sought: Sought) -> Option<Judgement> {
        let job = self.job_for(sought);
        if is_in_object(sought) {
            return self.judge_job(compiler, &job).ok().filter(|it| it.finding(sought.key).is_some());
        }
        self.unless_on(self.subject.baseline.as_deref(), self.judge_alone(compiler, &job).ok()?, sought)
    }

    /// The position of the first program whose judgement has the finding and is accepted. It takes short cuts, such as
    /// compiling the programs together, so the answer has to be confirmed by [`Self::reproduce`].
    pub fn first_likely_to_reproduce(
        judges: &[Self],
        compiler: &dyn Compiler,
        sought: Sought,
        accepts: impl Fn(&Subject, &Judgement) -> bool,
    ) -> Option<usize> {
        let compiler = compiler.warm().unwrap_or(compiler);
        let jobs = Vec::from_iter(judges.iter().map(|judge| judge.job_for(sought)));
        let shows = |position: usize, outcome: Option<Result<Compiled, Failure>>| {
            let (judge, job) = (&judges[position], &jobs[position]);
            let baseline = judge.subject.baseline.as_deref().map(|it| it.warm().unwrap_or(it));
            let judgement = if is_in_object(sought) {
                judge.reproduce(compiler, sought)
            } else {
                let judgement =
                    judge.judge_outcome(compiler, job, outcome.unwrap_or_else(|| compiler.compile(job)));
                judgement.ok().and_then(|judgement| judge.unless_on(baseline, judgement, sought))
            };
            judgement.is_some_and(|judgement| accepts(judge.subject, &judgement))
        };
        if is_in_object(sought) || sought.kind == Kind::Hang {
            return (0..jobs.len()).find(|&position| shows(position, None));
        }
        if !sought.is_failure {
            let compiled = |assembly| Ok(Compiled { assembly, log: String::new() });
            let mut assemblies = compiler.compile_together(&jobs).into_iter().enumerate();
            return assemblies.position(|(position, assembly)| shows(position, assembly.map(compiled)));
        }
        let mut next = 0;
        while next + 1 < jobs.len() || (next < jobs.len() && sought.assembles) {
            match compiler.first_failure(&jobs[next..]) {
                FirstFailure::Unknown => break,
                FirstFailure::AllCompile => return None,
                FirstFailure::At(offset, failure) if shows(next + offset, Some(Err(failure.clone()))) => {
                    return Some(next + offset);
                }
                FirstFailure::At(offset, _) => next += offset + 1,
            }
        }
        (next..jobs.len()).find(|&position| shows(position, None))
    }

    /// Whether some launch still has to leave this value in this place.
    pub fn expects(&self, &WrongOutput { arg, offset, expected, .. }: &WrongOutput) -> bool {
        let holds = |buffer: &ExpectedBuffer| {
            let bytes = buffer.bytes.iter().skip(offset).zip(expected.to_le_bytes());
            buffer.arg == arg && offset < buffer.bytes.len() && bytes.into_iter().all(|(&is, was)| is == was)
        };
        self.any_top(|reference| reference.answers.iter().any(|it| it.run.expected.buffers.iter().any(holds)))
    }

    fn job_for(&self, sought: Sought) -> Job<'_> {
        Job { assemble: sought.assembles, ..self.subject.job() }
    }

    fn unless_on(
        &self,
        baseline: Option<&dyn Compiler>,
        judgement: Judgement,
        sought: Sought,
    ) -> Option<Judgement> {
        let has_key = |judgement: &Judgement| judgement.finding(sought.key).is_some();
        let judgement = Some(judgement).filter(has_key)?;
        let Some(baseline) = baseline else { return Some(judgement) };
        let old = self.judge_alone(baseline, &self.job_for(sought)).ok()?;
        Some(self.weigh_against(judgement, old)).filter(has_key)
    }
}

/// Only a finding with this key can be in the code object alone.
fn is_in_object(sought: Sought) -> bool {
    sought.key == Kind::InvalidCode.name()
}
