//! Takes a batch of cases from its number to its findings' folders.
//!
//! A reduction costs as much as a hundred cases, so a finding has to pass two gates to get one. The
//! first knows it by what the oracles said. The second knows it by a sketch: a rough
//! reduction, which goes about as far as the first wrong value.

use std::time::Instant;

use crate::cases::{Effort, subject_of};
use wavecheck_case::{Compiler, Subject};
use wavecheck_findings::{Reason, ReasonId, Verdict};
use wavecheck_generate::{Config, Features, from_seed};
use wavecheck_judge::{Judge, JudgeError};
use wavecheck_reduce::{Control, Reproducer, instruction_count};
use wavecheck_reports::{Folder, Run};

use crate::batch::Batch;
use crate::cause::Clue;
use crate::gate::{Gate, Ration};
use crate::triage::Triage;

/// Findings with one sketch mostly have one cause. There are hundreds of sketches, so a ration that
/// kept pace with the cases would spend most of a night on causes that are known.
const SKETCHED: Ration = |cases| 1 + (cases / 2048).isqrt();

/// What all of a campaign's threads share.
pub(crate) struct Worker<'a> {
    compilers: &'a [Box<dyn Compiler>],
    config: &'a Config,
    seed: u64,
    end: End<'a>,
    gates: [Gate; 2],
}

/// Where a campaign's work ends.
pub(crate) struct End<'a> {
    /// No case from this one on is judged.
    pub cases: u64,
    /// Whether reductions have to make do with what they have.
    pub must_stop: &'a (dyn Fn() -> bool + Sync),
    /// When compilers are stopped.
    pub deadline: Option<Instant>,
}

#[derive(Default)]
pub(crate) struct CaseResult {
    pub case: u64,
    pub seed: u64,
    pub instructions: usize,
    pub features: Features,
    /// For each compiler whose code ran, the distinct mnemonics that did.
    pub mnemonics: Vec<(String, Vec<&'static str>)>,
    pub reasons: Vec<Reason>,
    pub hits: Vec<Hit>,
}

pub(crate) struct Hit {
    /// The signatures under which gates admitted it.
    pub passed: Vec<String>,
    pub outcome: Outcome,
}

pub(crate) enum Outcome {
    Reduced(Box<Folder>),
    /// It is taken to have the cause of an earlier finding with this signature.
    Presumed(String),
}

/// A finding, with its case's position in the batch.
type Found<'a> = (usize, Triage<'a>);

impl<'a> Worker<'a> {
    pub fn new(compilers: &'a [Box<dyn Compiler>], config: &'a Config, run: &Run, end: End<'a>) -> Self {
        Self { compilers, config, seed: run.seed, end, gates: [(); 2].map(|()| Gate::resuming(run)) }
    }

    /// Judges the `nth` batch of this shard.
    pub fn judge(&self, nth: u64, batch: Batch) -> Result<Vec<CaseResult>, JudgeError> {
        let [first, second] = self.gates.each_ref().map(|gate| gate.turn(nth));
        let (mut results, found) = self.examine(batch)?;
        let control = Control { should_stop: self.end.must_stop, ..Control::default() };
        let mut record =
            |position: usize, passed, outcome| results[position].hits.push(Hit { passed, outcome });

        let mut admitted = Vec::new();
        for (position, triage) in found {
            let signature = triage.signature();
            match first.admits(&signature, ration(triage.clue())) {
                true => admitted.push((position, triage, vec![signature])),
                false => record(position, Vec::new(), Outcome::Presumed(signature)),
            }
        }
        drop(first);

        let sketches = Vec::from_iter(admitted.iter_mut().map(|(_, triage, _)| triage.sketch(control)));
        let mut to_reduce = Vec::new();
        for ((position, triage, mut passed), sketch) in admitted.into_iter().zip(sketches) {
            match sketch {
                Some(signature) if !second.admits(&signature, SKETCHED) => {
                    record(position, passed, Outcome::Presumed(signature));
                }
                signature => {
                    passed.extend(signature);
                    to_reduce.push((position, triage, passed));
                }
            }
        }
        drop(second);

        for (position, triage, passed) in to_reduce {
            record(position, passed, Outcome::Reduced(Box::new(triage.finish(control))));
        }
        Ok(results)
    }

    /// The results end before any case whose compilation the deadline may have cut short.
    fn examine(&self, batch: Batch) -> Result<(Vec<CaseResult>, Vec<Found<'a>>), JudgeError> {
        let wanted = batch.cases().filter(|&case| case < self.end.cases);
        let (mut results, subjects): (Vec<_>, Vec<_>) = wanted.map(|case| self.generate(batch, case)).unzip();
        let positions =
            Vec::from_iter((0..subjects.len()).filter(|&position| subjects[position].module.is_ok()));
        let judges = positions.iter().map(|&position| Judge::new(&subjects[position]));
        let judges = judges.collect::<Result<Vec<_>, _>>()?;
        let (mut found, mut judged) = (Vec::new(), results.len());
        for compiler in self.compilers.iter().filter(|it| it.has_target(subjects[0].machine.target)) {
            for (&position, judgement) in positions.iter().zip(Judge::judge_all(&judges, compiler.as_ref())) {
                let mut judgement = judgement?;
                let is_late = self.end.deadline.is_some_and(|deadline| Instant::now() >= deadline);
                if is_late && judgement.verdict() != Verdict::Clean {
                    judged = judged.min(position);
                    break;
                }
                let result = &mut results[position];
                result.mnemonics.push((compiler.name().into(), std::mem::take(&mut judgement.mnemonics)));
                result.reasons.extend(judgement.all_reasons().cloned());
                if !judgement.findings.is_empty() {
                    let original = Reproducer { subject: subjects[position].clone(), judgement };
                    found.extend(Triage::of_first(original, compiler.as_ref()).map(|it| (position, it)));
                }
            }
        }
        results.truncate(judged);
        found.retain(|&(position, _)| position < judged);
        Ok((results, found))
    }

    fn generate(&self, batch: Batch, number: u64) -> (CaseResult, Subject) {
        let seed = batch.seed_of(number, self.seed);
        let case = from_seed(seed, self.config);
        let effort = self.compilers.iter().map(|compiler| Effort::suiting(compiler.as_ref())).max();
        let subject = subject_of(&case, effort.unwrap_or(Effort::Quick));
        let mut result = CaseResult { case: number, seed, features: case.features, ..CaseResult::default() };
        match &subject.module {
            Ok(module) => result.instructions = instruction_count(module),
            Err(error) => {
                let why = &error.message;
                let message = format!("the generator wrote bad IR, which is a bug in wavecheck: {why}");
                result.reasons.push(ReasonId::InternalError.because(message));
            }
        }
        let compiler_options = self.compilers.iter().flat_map(|it| it.arguments()).cloned().collect();
        (result, Subject { deadline: self.end.deadline, compiler_options, ..subject })
    }
}

/// The less a clue tells, the more of the findings that share it are looked into.
fn ration(clue: Clue) -> Ration {
    match clue {
        Clue::Key => |_| 1,
        Clue::Shortage | Clue::Rule => |cases| 2 + (cases / 2048).isqrt(),
        Clue::Value => |cases| 8 + cases / 16,
    }
}
