//! The property that fuzz targets and proptest suites share: any bytes make a case that a correct
//! compiler passes.

use std::fmt;

use crate::cases::{Effort, subject_of};
use arbitrary::Unstructured;
use wavecheck_case::{Compiler, Subject};
use wavecheck_findings::{Reason, Verdict};
use wavecheck_generate::{Config, generate};
use wavecheck_judge::Judge;

/// A failed case. It prints as a `.ll` file that `wavecheck check` replays.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
pub struct Counterexample {
    /// What went wrong, a line for each thing.
    pub problems: Vec<String>,
    pub ir: String,
}

/// The case that these bytes describe.
pub fn subject(bytes: &[u8], config: &Config, effort: Effort) -> Subject {
    subject_of(&generate(&mut Unstructured::new(bytes), config), effort)
}

/// Judges a compiler on one case. Without a finding, it gives the reasons why it is inconclusive, if it is.
pub fn check(subject: &Subject, compiler: &dyn Compiler) -> Result<Vec<Reason>, Counterexample> {
    let failure = |problems| Counterexample { problems, ir: subject.text.clone() };
    if let Err(error) = &subject.module {
        return Err(failure(vec![format!("the generator wrote bad IR: {error}")]));
    }
    let judgement = Judge::new(subject).and_then(|judge| judge.judge(compiler));
    let judgement = judgement.map_err(|error| failure(vec![error.to_string()]))?;
    match judgement.verdict() {
        Verdict::Finding => Err(failure(
            judgement
                .findings
                .iter()
                .map(|it| format!("{} in {}: {}", it.kind, it.compiler, it.message))
                .collect(),
        )),
        _ => Ok(judgement.all_reasons().cloned().collect()),
    }
}

impl fmt::Display for Counterexample {
    /// The problems come last, so that the line numbers in them hold.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.ir)?;
        self.problems.iter().flat_map(|problem| problem.lines()).try_for_each(|line| writeln!(f, "; {line}"))
    }
}

impl fmt::Debug for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}
