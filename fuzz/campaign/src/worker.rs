//! Takes a batch of cases from its number to its findings' folders.
//!
//! A reduction costs as much as a hundred cases, so a finding has to pass two gates to get one at once. The
//! first knows it by what the oracles said. The second knows it by a sketch: a rough reduction, which goes
//! about as far as the first wrong value. The others are left for the backlog.

use std::time::{Duration, Instant};

use arbitrary::Unstructured;
use wavecheck_case::{Compiler, Subject};
use wavecheck_findings::{Comparison, Reason, ReasonId, Verdict};
use wavecheck_generate::{Config, Feature, Features, generate, seed_bytes, sibling_seed, vary};
use wavecheck_judge::{Judge, JudgeError};
use wavecheck_reduce::{Control, Reproducer, instruction_count};
use wavecheck_reports::{Compared, Deferred, Entry, Folder, Mutants, Origin, Run};

use crate::batch::{BATCH_SIZE, Batch};
use crate::campaign::Campaign;
use crate::cases::{Effort, subject_of};
use crate::cause::{Clue, facts_of_case};
use crate::corpus::Mutated;
use crate::gate::{Gate, Ration};
use crate::triage::Triage;

/// Findings with one sketch mostly have one cause. There are hundreds of sketches, so a ration that
/// kept pace with the cases would spend most of a night on causes that have a folder.
const SKETCHED: Ration = |cases| 1 + (cases / 2048).isqrt();
/// One in so many of the cases that have a known fault's trigger is kept, since a new fault may need it too.
const KEPT_TRIGGERS: u64 = 4;
/// How many times in a row the cases that reach a change are varied, unless one has a finding.
const GENERATIONS: u32 = 2;

/// What all of a campaign's threads share.
pub(crate) struct Worker<'a> {
    campaign: &'a Campaign<'a>,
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
    pub origin: Origin,
    pub instructions: usize,
    pub features: Features,
    /// For each compiler whose code ran, the distinct mnemonics that did.
    pub mnemonics: Vec<(String, Vec<&'static str>)>,
    pub reasons: Vec<Reason>,
    /// Each count is 0 or 1.
    pub compared: Compared,
    pub mutants: Mutants,
    pub hits: Vec<Hit>,
}

pub(crate) struct Hit {
    /// The position of the compiler.
    pub compiler: usize,
    /// The signatures under which gates admitted it.
    pub passed: Vec<String>,
    pub outcome: Outcome,
}

pub(crate) enum Outcome {
    /// With the time that this took, unless it needed no reduction.
    Reduced(Box<Folder>, Option<Duration>),
    /// It looks like an earlier finding. Its message may show it to be a known fault.
    Alike { signature: String, fault: Option<String> },
}

/// A finding, with the positions of its case and its compiler.
struct Found<'a> {
    case: usize,
    compiler: usize,
    triage: Triage<'a>,
    passed: Vec<String>,
}

impl<'a> Worker<'a> {
    pub fn new(campaign: &'a Campaign<'a>, config: &'a Config, run: &Run, end: End<'a>) -> Self {
        Self { campaign, config, seed: run.seed, end, gates: [(); 2].map(|()| Gate::resuming(run)) }
    }

    fn control(&self) -> Control<'a> {
        Control { should_stop: self.end.must_stop, ..Control::default() }
    }

    /// A hang is slow to reduce, which is worth it only if that can show it to be known.
    fn finish(&self, mut triage: Triage) -> Folder {
        if self.campaign.known.entries().iter().any(Entry::is_about_a_hang) {
            triage.shorten_hang(self.control());
        }
        triage.finish(self.control())
    }

    /// Judges the `nth` batch of this shard.
    pub fn judge(&self, nth: u64, batch: Batch) -> Result<Vec<CaseResult>, JudgeError> {
        let [first, second] = self.gates.each_ref().map(|gate| gate.turn(nth));
        let (mut results, mut found) = (Vec::new(), Vec::new());
        let wanted = batch.cases().filter(|&case| case < self.end.cases);
        self.judge_cases(wanted.map(|case| self.steered(batch, case)).collect(), &mut results, &mut found)?;
        let is_rarely_reached =
            4 * results.iter().map(|it| it.compared.reached).sum::<u64>() <= results.len() as u64;
        let mut parents = 0;
        for _ in 0..GENERATIONS {
            if found.is_empty() && !(self.end.must_stop)() {
                let origins = variations_of(&results[parents..], is_rarely_reached);
                parents = results.len();
                self.judge_cases(
                    origins.into_iter().map(|it| self.generate(it)).collect(),
                    &mut results,
                    &mut found,
                )?;
            }
        }
        let signatures = Vec::from_iter(found.iter().map(|it| it.triage.signature()));
        let mut record = |Found { case, compiler, passed, triage }: Found, signature: Option<String>| {
            let (start, fault) = (Instant::now(), triage.known_fault(self.campaign.known).map(str::to_owned));
            let outcome = match (signature, fault) {
                (Some(signature), fault) => Outcome::Alike { signature, fault },
                (None, None) => Outcome::Reduced(Box::new(self.finish(triage)), Some(start.elapsed())),
                // A known fault has a reproducer already.
                (None, Some(_)) => Outcome::Reduced(
                    Box::new(triage.finish(Control { should_stop: &|| true, ..Control::default() })),
                    None,
                ),
            };
            results[case].hits.push(Hit { compiler, passed, outcome });
        };

        let mut admitted = Vec::new();
        for (mut found, (signature, clue)) in found.into_iter().zip(signatures) {
            if first.admits(&signature, ration(clue)) {
                found.passed.push(signature);
                admitted.push((found, clue));
            } else {
                record(found, Some(signature));
            }
        }
        drop(first);

        let sketch = |(found, clue): &mut (Found, _)| {
            (*clue == Clue::Value).then(|| found.triage.sketch(self.control()))
        };
        let (sketches, mut to_reduce) = (Vec::from_iter(admitted.iter_mut().map(sketch)), Vec::new());
        for ((mut found, _), sketch) in admitted.into_iter().zip(sketches) {
            if sketch.as_ref().is_none_or(|signature| second.admits(signature, SKETCHED)) {
                found.passed.extend(sketch);
                to_reduce.push(found);
            } else {
                record(found, sketch);
            }
        }
        drop(second);
        to_reduce.into_iter().for_each(|found| record(found, None));
        Ok(results)
    }

    /// Reduces a finding from the backlog. There is none if the compiler does not fail again.
    pub fn examine(&self, deferred: &Deferred) -> Result<Option<Folder>, JudgeError> {
        let Some(subject) = self.generate(deferred.origin.clone()).1 else { return Ok(None) };
        let compiler = self.campaign.compilers[deferred.compiler].as_ref();
        let judgement = Judge::new(&subject)?.judge(compiler)?;
        Ok(Triage::of_first(Reproducer { subject, judgement }, compiler).map(|it| self.finish(it)))
    }

    /// Judges some cases. The results end before any whose compilation the deadline may have cut short.
    fn judge_cases(
        &self,
        cases: Vec<(CaseResult, Option<Subject>)>,
        results: &mut Vec<CaseResult>,
        found: &mut Vec<Found<'a>>,
    ) -> Result<(), JudgeError> {
        let (start, (fresh, subjects)): (_, (Vec<_>, Vec<_>)) = (results.len(), cases.into_iter().unzip());
        results.extend(fresh);
        let subjects = (start..).zip(&subjects).filter_map(|(case, subject)| Some((case, subject.as_ref()?)));
        let subjects = Vec::from_iter(subjects);
        let judges =
            subjects.iter().map(|(_, subject)| Judge::new(subject)).collect::<Result<Vec<_>, _>>()?;
        let mut judged = results.len();
        for (index, compiler) in self.campaign.compilers.iter().enumerate() {
            let takes =
                |&(case, subject): &(usize, &Subject)| self.takes(compiler.as_ref(), &results[case], subject);
            let taken = Vec::from_iter(subjects.iter().zip(&judges).filter(|(case, _)| takes(case)));
            let (cases, judges): (Vec<_>, Vec<_>) = taken.into_iter().unzip();
            for (&(case, subject), judgement) in
                cases.into_iter().zip(Judge::judge_all(&judges, compiler.as_ref()))
            {
                let mut judgement = judgement?;
                let is_late = self.end.deadline.is_some_and(|deadline| Instant::now() >= deadline);
                if is_late && judgement.verdict() != Verdict::Clean {
                    judged = judged.min(case);
                    break;
                }
                let result = &mut results[case];
                result.mnemonics.push((compiler.name().into(), std::mem::take(&mut judgement.mnemonics)));
                result.reasons.extend(judgement.all_reasons().cloned());
                let undecided =
                    judgement.functions.iter().filter(|it| judgement.verdict_on(it) == Verdict::Inconclusive);
                let Mutants { kept, judged: decided, .. } = &mut result.mutants;
                *decided = kept.saturating_sub(undecided.count() as u64).min(*decided);
                if let Some(Comparison { differs, old, fixed, .. }) = &judgement.comparison {
                    result.compared.reached |= u64::from(*differs);
                    result.compared.failed_on_both |= u64::from(!old.is_empty());
                    result.compared.fixed |= u64::from(!fixed.is_empty());
                }
                if !judgement.findings.is_empty() {
                    let triage = Triage::of_first(
                        Reproducer { subject: subject.clone(), judgement },
                        compiler.as_ref(),
                    );
                    found.extend(triage.map(|triage| Found {
                        case,
                        compiler: index,
                        triage,
                        passed: Vec::new(),
                    }));
                }
            }
        }
        results.truncate(judged);
        found.retain(|found| found.case < judged);
        Ok(())
    }

    /// Where an LLVM is under test, the other compilers are spared what they were not made for.
    fn takes(&self, compiler: &dyn Compiler, case: &CaseResult, subject: &Subject) -> bool {
        let is_for_llvm = Feature::ONLY_FOR_LLVM.iter().any(|&feature| case.features.contains(feature))
            || (case.origin.is_mutated && self.config.is_for_llvm);
        compiler.has_target(subject.machine.target) && (compiler.llvm_major().is_some() || !is_for_llvm)
    }

    /// One of a batch's cases or, mostly, a sibling in place of one that has a known fault's trigger.
    fn steered(&self, batch: Batch, case: u64) -> (CaseResult, Option<Subject>) {
        let Campaign { compilers, known, corpus, .. } = self.campaign;
        let (seed, is_mutated) = (batch.seed_of(case, self.seed), corpus.is_some() && batch.is_mutated());
        let origin = Origin { case, seed, variations: Vec::new(), is_mutated };
        let first = self.generate(origin.clone());
        let has_trigger = |subject| {
            compilers.iter().any(|compiler| known.avoids(&facts_of_case(subject, compiler.as_ref())))
        };
        let is_avoided = !known.entries().is_empty()
            && !case.is_multiple_of(KEPT_TRIGGERS)
            && first.1.as_ref().is_some_and(has_trigger);
        let sibling = Origin { seed: sibling_seed(origin.seed, BATCH_SIZE as u8), ..origin };
        if is_avoided { self.generate(sibling) } else { first }
    }

    /// A case, or a result that says why there is none.
    fn generate(&self, origin: Origin) -> (CaseResult, Option<Subject>) {
        let Campaign { compilers, baseline, corpus, .. } = self.campaign;
        let mut result = CaseResult { origin: origin.clone(), ..CaseResult::default() };
        let subject = if let Some(corpus) = corpus.filter(|_| origin.is_mutated) {
            let Mutated { subject, features, counts } = corpus.mutate(&origin, self.config);
            (result.features, result.mutants) = (features, counts);
            subject
        } else {
            let bytes =
                origin.variations.iter().fold(seed_bytes(origin.seed), |bytes, &seed| vary(&bytes, seed));
            let case = generate(&mut Unstructured::new(&bytes), self.config);
            let effort = compilers.iter().map(|compiler| Effort::suiting(compiler.as_ref())).max();
            result.features = case.features;
            Ok(subject_of(&case, effort.unwrap_or(Effort::Quick)))
        };
        let valid = subject.and_then(|subject| match &subject.module {
            Ok(module) => Ok((instruction_count(module), subject)),
            Err(error) => Err(ReasonId::InternalError.because(format_args!(
                "the generator wrote bad IR, which is a bug in wavecheck: {}",
                error.message
            ))),
        });
        match valid {
            Ok((instructions, subject)) => {
                let compiler_options = compilers.iter().flat_map(|it| it.arguments()).cloned().collect();
                let subject = Subject {
                    deadline: self.end.deadline,
                    compiler_options,
                    baseline: baseline.clone(),
                    ..subject
                };
                (CaseResult { instructions, ..result }, Some(subject))
            }
            Err(reason) => (CaseResult { reasons: vec![reason], ..result }, None),
        }
    }
}

/// More cases like those that reached the change. If most cases reach it, fresh ones do as well, so only
/// those are varied in which an old fault may hide a new one.
fn variations_of(results: &[CaseResult], is_rarely_reached: bool) -> Vec<Origin> {
    let is_parent =
        |it: &&CaseResult| it.compared.reached > 0 && (is_rarely_reached || it.compared.failed_on_both > 0);
    let parents = Vec::from_iter(results.iter().filter(is_parent));
    let child = |(parent, index): (&&CaseResult, u64)| {
        let mut origin = parent.origin.clone();
        origin.variations.push(origin.seed.wrapping_add(BATCH_SIZE * origin.variations.len() as u64 + index));
        origin
    };
    let count = if is_rarely_reached { BATCH_SIZE } else { BATCH_SIZE.min(2 * parents.len() as u64) };
    parents.iter().cycle().zip(0..count).map(child).collect()
}

/// The less a clue tells, the more of the findings that share it are looked into.
fn ration(clue: Clue) -> Ration {
    match clue {
        Clue::Key => |_| 1,
        Clue::Shortage | Clue::Rule => |cases| 2 + (cases / 2048).isqrt(),
        Clue::Value => |cases| 8 + cases / 16,
    }
}
