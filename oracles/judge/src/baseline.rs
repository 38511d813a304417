//! Keeps, of a compiler's findings, those in functions that a baseline is right about.

use rustc_hash::FxHashMap;
use wavecheck_case::{Compiled, Compiler, FUNCTION_START, Failure, Job};
use wavecheck_findings::{Comparison, Finding, FunctionJudgement, Judgement, ReasonId, Standing, Witness};

use crate::judge::{Judge, JudgeError};

/// Reasons which mean that some of a function's code was not put to the test. The others are about the IR,
/// and so limit both compilers alike.
const CODE_NOT_TESTED: [ReasonId; 8] = [
    ReasonId::UnreadableAssembly,
    ReasonId::CompilerLacksFeature,
    ReasonId::JustifiedRefusal,
    ReasonId::NotCompiled,
    ReasonId::UnknownInstruction,
    ReasonId::EmulatorCannotDecide,
    ReasonId::OptionNotModelled,
    ReasonId::InternalError,
];

/// A compiler, and what it made of a job.
type Side<'a> = (&'a dyn Compiler, Result<Compiled, Failure>);

impl Judge<'_> {
    pub(crate) fn judge_pair(&self, job: &Job, new: Side, old: Side) -> Result<Judgement, JudgeError> {
        if let (Ok(ours), Ok(theirs)) = (&new.1, &old.1)
            && !ours.assembly.trim().is_empty()
            && is_same_code(&ours.assembly, &theirs.assembly)
        {
            let mut judgement = Judgement { comparison: Some(Comparison::default()), ..self.vacuous() };
            judgement.functions.iter_mut().for_each(|row| row.standing = Some(Standing::SameCode));
            judgement.assembly = Some(ours.assembly.clone());
            self.name_what_was_left_out(new.0, job, &mut judgement);
            return Ok(judgement);
        }
        let new = self.judge_past_failures(new.0, job, new.1)?;
        Ok(self.weigh_against(new, self.judge_past_failures(old.0, job, old.1)?))
    }

    pub(crate) fn weigh_against(&self, mut new: Judgement, old: Judgement) -> Judgement {
        let keys = |it: &Judgement| Vec::from_iter(it.findings.iter().map(|finding| finding.key.clone()));
        let differs = keys(&new) != keys(&old)
            || match (&new.assembly, &old.assembly) {
                (Some(ours), Some(theirs)) => !is_same_code(ours, theirs),
                (ours, theirs) => ours.is_some() != theirs.is_some(),
            };
        let (ours, theirs) = (Record::of(&new), Record::of(&old));
        let fixed = Vec::from_iter(old.findings.iter().filter(|it| ours.about(it) == Some(true)).cloned());
        let is_right = Vec::from_iter(new.findings.iter().map(|finding| theirs.about(finding)));
        let mut comparison = Comparison { differs, fixed, ..Comparison::default() };
        for (finding, is_right) in std::mem::take(&mut new.findings).into_iter().zip(is_right) {
            let row = new.functions.iter_mut().find(|row| Some(&row.name) == finding.function.as_ref());
            match (is_right, row) {
                (Some(true), _) => new.findings.push(finding),
                (Some(false), row) => {
                    row.into_iter().for_each(|row| row.standing = Some(Standing::FailsOnBoth));
                    comparison.old.push(finding);
                }
                (None, row) => {
                    let (kind, message) = (finding.kind, finding.message);
                    let why = format_args!("the baseline cannot be judged on this {kind} finding: {message}");
                    let reasons = row.map_or(&mut new.reasons, |row| &mut row.reasons);
                    reasons.push(ReasonId::BaselineUndecided.because(why));
                }
            }
        }
        self.settle_rows(&mut new, &comparison, old.assembly.as_deref());
        Judgement { comparison: Some(Comparison { baseline_assembly: old.assembly, ..comparison }), ..new }
    }

    /// A function that the change did not touch, or that was wrong before it, needs no further verdict.
    fn settle_rows(&self, new: &mut Judgement, comparison: &Comparison, old_assembly: Option<&str>) {
        let [ours, theirs] = [new.assembly.as_deref(), old_assembly].map(|it| functions_in(it.unwrap_or("")));
        // The names of a function and of all that it can call.
        let reach = |name: &str| {
            let source = self.source.as_ref()?;
            let reachable = source.reachable(&[source.module.function_named(name)?]);
            Some(reachable.into_iter().map(|id| source.module[id].name.as_str()))
        };
        let is_same = |name| ours.get(name).zip(theirs.get(name)).is_some_and(|(a, b)| is_same_code(a, b));
        let has_same_code = |name: &str| reach(name).is_some_and(|mut names| names.all(is_same));
        // A generated case is one program. In a user's file, only the callers share a function's fate.
        let compiles_on_neither = |name: &str| {
            comparison.old.iter().filter(|it| it.kind.needs_only_valid_ir()).any(|finding| {
                self.subject.header.promise.is_some()
                    || reach(name)
                        .is_some_and(|mut names| names.any(|it| Some(it) == finding.function.as_deref()))
            })
        };
        let has_regression = !new.findings.is_empty();
        for row in &mut new.functions {
            let is_its = |finding: &Finding| finding.function.as_ref() == Some(&row.name);
            row.has_finding = new.findings.iter().any(is_its);
            let is_blocked_by_old = !has_regression
                && !comparison.old.is_empty()
                && row.reasons.iter().any(|it| it.id == ReasonId::CallerNotClean);
            row.standing = match () {
                () if row.has_finding => None,
                () if row.standing.is_some() || compiles_on_neither(&row.name) || is_blocked_by_old => {
                    Some(Standing::FailsOnBoth)
                }
                () if comparison.fixed.iter().any(is_its) => Some(Standing::Fixed),
                () if !row.reasons.is_empty() && has_same_code(&row.name) => Some(Standing::SameCode),
                () => None,
            };
            row.reasons.retain(|_| matches!(row.standing, None | Some(Standing::Fixed)));
        }
    }
}

/// A judgement, ready to be asked about one function after another.
struct Record<'a> {
    judgement: &'a Judgement,
    rows: FxHashMap<&'a str, &'a FunctionJudgement>,
}

impl<'a> Record<'a> {
    fn of(judgement: &'a Judgement) -> Self {
        Self { judgement, rows: judgement.functions.iter().map(|row| (row.name.as_str(), row)).collect() }
    }

    /// Whether this compiler is right about the function in which another has a finding, if that can be told.
    fn about(&self, finding: &Finding) -> Option<bool> {
        let (judgement, row) = (self.judgement, finding.function.as_deref().and_then(|it| self.rows.get(it)));
        let is_wrong = match row {
            Some(row) => row.has_finding || judgement.findings.iter().any(|it| it.function.is_none()),
            None if finding.kind.needs_only_valid_ir() => judgement.witnesses.contains(&Witness::Compiler),
            None => !judgement.findings.is_empty(),
        };
        let mut reasons = judgement.reasons.iter().chain(row.iter().flat_map(|row| &row.reasons));
        let has_code =
            judgement.assembly.is_some() && reasons.clone().all(|it| it.id != ReasonId::NotCompiled);
        let is_tested = (finding.kind.needs_only_valid_ir() && has_code)
            || reasons.all(|reason| !CODE_NOT_TESTED.contains(&reason.id));
        (is_wrong || is_tested).then_some(!is_wrong)
    }
}

/// Whether two texts differ only in the compiler's name for itself, and in its lines of comment.
pub(crate) fn is_same_code(first: &str, second: &str) -> bool {
    let is_code = |line: &&str| {
        let is_comment = line.starts_with(';') && !line.contains("wavecheck.");
        !(line.is_empty() || is_comment || line.starts_with(".ident"))
    };
    first.lines().map(str::trim).filter(is_code).eq(second.lines().map(str::trim).filter(is_code))
}

/// The text of each function, with its descriptor. The last has the rest of the file too.
fn functions_in(assembly: &str) -> FxHashMap<&str, &str> {
    assembly.split(FUNCTION_START).skip(1).filter_map(|part| part.split_once('\n')).collect()
}
