//! What a campaign's threads do: judge a batch of cases, or examine a finding.

use std::time::{Duration, Instant};

use arbitrary::Unstructured;
use wavecheck_case::{Compiler, Subject};
use wavecheck_findings::{Comparison, Kind, Reason, ReasonId, Verdict};
use wavecheck_generate::{Config, Feature, Features, generate, seed_bytes, sibling_seed, vary};
use wavecheck_judge::{Judge, JudgeError};
use wavecheck_reduce::{Control, Reproducer, instruction_count};
use wavecheck_reports::{Basis, Compared, Entry, Folder, Mutants, Origin};

use crate::batch::{BATCH_SIZE, Batch};
use crate::campaign::Campaign;
use crate::cases::{Effort, subject_of};
use crate::cause::facts_of_case;
use crate::corpus::Mutated;
use crate::filing::{Examination, known_identity};
use crate::triage::{REDUCTION_WORK, Triage};

/// One in so many of the cases that have a known fault's trigger is kept, since a new fault may need it too.
const KEPT_TRIGGERS: u64 = 4;
/// How many times in a row the cases that reach a change are varied, unless one has a finding.
const GENERATIONS: u32 = 2;

/// What all of a campaign's threads share.
pub(crate) struct Worker<'a> {
    pub campaign: &'a Campaign<'a>,
    config: &'a Config,
    seed: u64,
    end: End<'a>,
}

/// Where a campaign's work ends.
pub(crate) struct End<'a> {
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

/// A case's first finding on one compiler.
pub(crate) struct Hit {
    /// The position of the compiler.
    pub compiler: usize,
    pub signature: String,
    pub suspect: Option<String>,
    pub basis: Basis,
    pub kind: Kind,
    /// Whether its message shows it to be a known fault. The signature then names that.
    pub is_known: bool,
    pub reproducer: Box<Reproducer>,
}

pub(crate) struct Examined {
    /// There is none if the compiler does not fail again.
    pub folder: Option<Box<Folder>>,
    pub work: u64,
    pub time: Duration,
}

impl<'a> Worker<'a> {
    pub fn new(campaign: &'a Campaign<'a>, config: &'a Config, seed: u64, end: End<'a>) -> Self {
        Self { campaign, config, seed, end }
    }

    /// Judges a batch, and then variations of those of its cases that reach a change.
    pub fn judge(&self, batch: Batch) -> Result<Vec<CaseResult>, JudgeError> {
        let mut results = Vec::new();
        let wanted = batch.cases().filter(|&case| case < self.campaign.length.cases.unwrap_or(u64::MAX));
        self.judge_cases(wanted.map(|case| self.steered(batch, case)).collect(), &mut results)?;
        let is_rarely_reached =
            4 * results.iter().map(|it| it.compared.reached).sum::<u64>() <= results.len() as u64;
        let mut parents = 0;
        for _ in 0..GENERATIONS {
            if results.iter().all(|it| it.hits.is_empty()) && !(self.end.must_stop)() {
                let origins = variations_of(&results[parents..], is_rarely_reached);
                parents = results.len();
                self.judge_cases(origins.into_iter().map(|it| self.generate(it)).collect(), &mut results)?;
            }
        }
        Ok(results)
    }

    pub fn examine(&self, Examination { finding, reproducer }: Examination) -> Result<Examined, JudgeError> {
        let (start, compiler) = (Instant::now(), self.campaign.compilers[finding.compiler].as_ref());
        let judge_again = |subject: Subject| {
            let judgement = Judge::new(&subject)?.judge(compiler)?;
            Ok(Reproducer { subject, judgement })
        };
        let reproducer = match reproducer {
            Some(reproducer) => Some(*reproducer),
            None => self.generate(finding.origin).1.map(judge_again).transpose()?,
        };
        let finished = reproducer.and_then(|it| Triage::of_first(it, compiler)).map(|it| self.finish(it));
        let (folder, work) = finished.map(|(folder, work)| (Box::new(folder), work)).unzip();
        Ok(Examined { folder, work: work.unwrap_or(0), time: start.elapsed() })
    }

    fn finish(&self, mut triage: Triage) -> (Folder, u64) {
        let known = self.campaign.known;
        // A known fault has a reproducer already.
        let max_work = if triage.known_fault(known).is_some() { 0 } else { REDUCTION_WORK };
        let control = Control { max_work, should_stop: self.end.must_stop, ..Control::default() };
        // A hang is slow to reduce, which is worth it only if that can show it to be known.
        if known.entries().iter().any(Entry::is_about_a_hang) {
            triage.shorten_hang(control);
        }
        triage.finish_counting(control)
    }

    fn hit(&self, reproducer: Reproducer, index: usize) -> Option<Hit> {
        let compiler = self.campaign.compilers[index].as_ref();
        let kind = reproducer.judgement.findings.first()?.kind;
        let triage = Triage::of_first(reproducer, compiler)?;
        let ((signature, basis), fault) = (triage.signature(), triage.known_fault(self.campaign.known));
        let signature = fault.map_or(signature, |fault| known_identity(compiler.name(), fault));
        let suspect = (basis == Basis::Value).then(|| triage.suspect());
        let reproducer = Box::new(triage.into_reproducer());
        Some(Hit { compiler: index, signature, suspect, basis, kind, is_known: fault.is_some(), reproducer })
    }

    /// Judges some cases. The results end before any whose compilation the deadline may have cut short.
    fn judge_cases(
        &self,
        cases: Vec<(CaseResult, Option<Subject>)>,
        results: &mut Vec<CaseResult>,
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
                    result.hits.extend(self.hit(Reproducer { subject: subject.clone(), judgement }, index));
                }
            }
        }
        results.truncate(judged);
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
