//! Takes one case from its number to its findings' folders.
//!
//! A reduction costs as much as a hundred cases, so a finding has to pass two gates to get one. The
//! first knows it by what the oracles said. The second knows it by a sketch: a rough
//! reduction, which goes about as far as the first wrong value.

use wavecheck_generate::{Config, Features, from_seed};
use wavecheck_judge::{Compiler, Effort, Judge, JudgeError, Subject};
use wavecheck_reduce::{Control, Reproducer, instruction_count};
use wavecheck_reports::{Folder, Run};

use crate::campaign::case_seed;
use crate::cause::Clue;
use crate::gate::{Gate, Ration};
use crate::triage::Triage;

/// Findings with one sketch mostly have one cause.
const SKETCHED: Ration = Ration { at_once: 2, cases_for_another: 4096 };

/// What all of a campaign's threads share.
pub(crate) struct Worker<'a> {
    compilers: &'a [Box<dyn Compiler>],
    config: &'a Config,
    seed: u64,
    must_stop: &'a (dyn Fn() -> bool + Sync),
    gates: [Gate; 2],
}

#[derive(Default)]
pub(crate) struct CaseResult {
    pub case: u64,
    pub instructions: usize,
    pub features: Features,
    /// For each compiler whose code ran, the distinct mnemonics that did.
    pub mnemonics: Vec<(String, Vec<&'static str>)>,
    pub doubts: Vec<String>,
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

impl<'a> Worker<'a> {
    pub fn new(
        compilers: &'a [Box<dyn Compiler>],
        config: &'a Config,
        run: &Run,
        must_stop: &'a (dyn Fn() -> bool + Sync),
    ) -> Self {
        Self { compilers, config, seed: run.seed, must_stop, gates: [(); 2].map(|()| Gate::resuming(run)) }
    }

    /// Judges the `nth` case of this shard, which is case `number` of the campaign.
    pub fn judge(&self, nth: u64, number: u64) -> Result<CaseResult, JudgeError> {
        let [first, second] = self.gates.each_ref().map(|gate| gate.turn(nth));
        let (mut result, found) = self.examine(number)?;
        let control = Control { should_stop: self.must_stop, ..Control::default() };
        let mut presume =
            |passed, signature| result.hits.push(Hit { passed, outcome: Outcome::Presumed(signature) });

        let mut admitted = Vec::new();
        for triage in found {
            let signature = triage.signature();
            match first.admits(&signature, ration(triage.clue())) {
                true => admitted.push((triage, vec![signature])),
                false => presume(Vec::new(), signature),
            }
        }
        drop(first);

        let sketches = Vec::from_iter(admitted.iter_mut().map(|(triage, _)| triage.sketch(control)));
        let mut to_reduce = Vec::new();
        for ((triage, mut passed), sketch) in admitted.into_iter().zip(sketches) {
            match sketch {
                Some(signature) if !second.admits(&signature, SKETCHED) => presume(passed, signature),
                signature => {
                    passed.extend(signature);
                    to_reduce.push((triage, passed));
                }
            }
        }
        drop(second);

        for (triage, passed) in to_reduce {
            result.hits.push(Hit { passed, outcome: Outcome::Reduced(Box::new(triage.finish(control))) });
        }
        Ok(result)
    }

    fn examine(&self, number: u64) -> Result<(CaseResult, Vec<Triage<'a>>), JudgeError> {
        let case = from_seed(case_seed(self.seed, number), self.config);
        let effort = self.compilers.iter().map(|compiler| Effort::suiting(compiler.as_ref())).max();
        let subject = Subject::from_case(&case, effort.unwrap_or(Effort::Quick));
        let mut result = CaseResult { case: number, features: case.features, ..CaseResult::default() };
        let mut found = Vec::new();
        match &subject.module {
            Ok(module) => result.instructions = instruction_count(module),
            Err(error) => {
                let why = &error.message;
                result.doubts.push(format!("the generator wrote bad IR, which is a bug in wavecheck: {why}"));
                return Ok((result, found));
            }
        }
        let judge = Judge::new(&subject)?;
        for compiler in self.compilers.iter().filter(|compiler| compiler.has_target(case.machine.target)) {
            let mut judgement = judge.judge(compiler.as_ref())?;
            result.mnemonics.push((compiler.name().into(), std::mem::take(&mut judgement.mnemonics)));
            result.doubts.extend(judgement.doubts.iter().cloned());
            if !judgement.findings.is_empty() {
                found.extend(Triage::of_first(
                    Reproducer { subject: subject.clone(), judgement },
                    compiler.as_ref(),
                ));
            }
        }
        Ok((result, found))
    }
}

/// The less a clue tells, the more of the findings that share it are looked into.
fn ration(clue: Clue) -> Ration {
    match clue {
        Clue::Key => Ration { at_once: 1, cases_for_another: u64::MAX },
        Clue::Shortage => Ration { at_once: 2, cases_for_another: 2048 },
        Clue::Rule => Ration { at_once: 2, cases_for_another: 4096 },
        Clue::Value => Ration { at_once: 8, cases_for_another: 16 },
    }
}
