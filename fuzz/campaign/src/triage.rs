//! Turns a finding into a folder: reduces it, works out its cause, and gathers the files.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use wavecheck_case::{Compiler, Subject};
use wavecheck_findings::{Evidence, Finding, Kind};
use wavecheck_judge::{Judge, Sought};
use wavecheck_launch::LaunchFile;
use wavecheck_reduce::{Control, Progress, Reproducer, WORK_PER_CALL, instruction_count, reduce};
use wavecheck_reports::{Basis, FORMAT, Folder, Known, Record, Sighting, Source};

use crate::cause::{Diagnosis, Failing, basis_of, facts_at_sight};

/// The most work that a fuzzer spends on one reduction: 800 tests at most, and fewer of a large program.
pub(crate) const REDUCTION_WORK: u64 = 800 * WORK_PER_CALL;
/// Some ten times what a generated case takes to compile.
const HANG_PATIENCE: Duration = Duration::from_secs(1);
/// About how many compilations a fingerprint takes, most of them to find the pass to blame.
const EXPERIMENTS: u64 = 12;

/// A finding on its way to a folder.
pub struct Triage<'a> {
    compiler: &'a dyn Compiler,
    key: String,
    original: Subject,
    smallest: Reproducer,
}

impl<'a> Triage<'a> {
    /// Takes a case's first finding, if it has one. The others mostly follow from it.
    pub(crate) fn of_first(original: Reproducer, compiler: &'a dyn Compiler) -> Option<Self> {
        let key = original.judgement.findings.first()?.key.clone();
        Some(Self::new(original, compiler, key))
    }

    /// The judgement must have a finding with this key.
    pub fn new(original: Reproducer, compiler: &'a dyn Compiler, key: String) -> Self {
        Self { compiler, key, original: original.subject.clone(), smallest: original }
    }

    /// What the finding has in common with most others of its cause, as far as shows without compiling,
    /// and how much that tells.
    pub(crate) fn signature(&self) -> (String, Basis) {
        let failing = self.failing();
        let (looks, basis) = match failing.change() {
            Some(change) => (change, Basis::Rule),
            None => (failing.signature(), basis_of(self.finding())),
        };
        (format!("{}: {looks}", self.compiler.name()), basis)
    }

    pub(crate) fn suspect(&self) -> String {
        format!("{}: {}", self.compiler.name(), self.failing().suspect())
    }

    /// The known fault that it is, if the compiler's message and the whole program are enough to tell.
    pub(crate) fn known_fault<'k>(&self, known: &'k Known) -> Option<&'k str> {
        let (finding, subject) = (self.finding(), &self.smallest.subject);
        let fingerprint = &facts_at_sight(subject, finding, self.compiler);
        let sighting = Sighting { finding, cause: &finding.key, fingerprint, instructions: usize::MAX };
        known.only_fault(sighting).filter(|_| basis_of(finding) == Basis::Message)
    }

    pub(crate) fn into_reproducer(self) -> Reproducer {
        self.smallest
    }

    /// Reduces a hang under a short limit, and keeps the result if that hangs under the full one too.
    pub(crate) fn shorten_hang(&mut self, control: Control) {
        if self.finding().kind != Kind::Hang {
            return;
        }
        let mut hasty = self.smallest.clone();
        hasty.subject.max_compile_time = Some(HANG_PATIENCE);
        let subject =
            Subject { max_compile_time: None, ..reduce(hasty, self.compiler, &self.key, control).subject };
        let judge = Judge::new(&subject).ok().filter(|_| !(control.should_stop)());
        let sought = Sought { kind: Kind::Hang, key: &self.key, is_failure: true, assembles: false };
        if let Some(judgement) = judge.and_then(|judge| judge.reproduce(self.compiler, sought)) {
            self.smallest = Reproducer { subject, judgement };
        }
    }

    /// The folder, and about how much work went into it.
    pub(crate) fn finish_counting(self, control: Control) -> (Folder, u64) {
        let work = AtomicU64::new(0);
        let experiments = if basis_of(self.finding()) == Basis::Message { 0 } else { EXPERIMENTS };
        let on_progress = &|progress: Progress| work.store(progress.work, Ordering::Relaxed);
        let folder = self.finish(Control { on_progress, ..control });
        (folder, work.into_inner() + experiments * WORK_PER_CALL)
    }

    pub fn finish(mut self, control: Control) -> Folder {
        // Each test of a hang takes the whole time limit, so reducing one is left to the user.
        if self.finding().kind != Kind::Hang {
            self.smallest = reduce(self.smallest, self.compiler, &self.key, control);
        }
        let (reduced, finding) = (&self.smallest, self.finding());
        let Diagnosis { cause, fingerprint, change, pass } =
            self.failing().diagnose(self.compiler, control.should_stop);
        let judge = Judge::new(&reduced.subject).ok();
        let launch = judge.as_ref().and_then(|judge| judge.launch_spec(finding));
        let assembly = reduced.judgement.assembly.as_deref();
        let source = Source {
            original: &self.original.text,
            reduced: &reduced.subject.text,
            compiler: Some(self.compiler.absolute_name()),
            baseline: reduced.subject.baseline.as_ref().map(|baseline| baseline.absolute_name()),
            passes: reduced.subject.passes.as_deref(),
            assembly,
            needs_launch_file: launch.is_some() && reduced.subject.launch_file.is_some(),
            launch_files: launch.map(|spec| LaunchFile::files(&spec, &finding.mcpu)).unwrap_or_default(),
            llc: self.compiler.llc_command(&reduced.subject.job()),
            llc_options: self.compiler.arguments(),
            is_comparable: judge.as_ref().is_some_and(Judge::is_comparable),
            counterexample: judge
                .as_ref()
                .zip(assembly)
                .and_then(|(it, text)| it.counterexample(self.compiler, text, finding)),
        };
        let size = |subject: &Subject| subject.module.as_ref().map_or(0, instruction_count);
        let record = Record {
            format: FORMAT,
            failing_lanes: source.counterexample.as_ref().map_or(Vec::new(), |it| it.lanes.clone()),
            finding: Finding { evidence: Evidence { pass, ..finding.evidence.clone() }, ..finding.clone() },
            cause,
            fingerprint,
            change,
            compiler_build: Some(self.compiler.build().into()),
            baseline: reduced.subject.baseline.as_ref().map(|baseline| baseline.name().into()),
            compiler_version: self.compiler.version().into(),
            original_instructions: size(&self.original),
            reduced_instructions: size(&reduced.subject),
        };
        Folder::new(record, &source)
    }

    fn finding(&self) -> &Finding {
        self.smallest.judgement.finding(&self.key).expect("reduction keeps the finding")
    }

    fn failing(&self) -> Failing<'_> {
        Failing { reproducer: &self.smallest, finding: self.finding() }
    }
}

/// The folder of a finding in code that was compiled elsewhere, which cannot be reduced without its compiler.
pub fn unreduced_folder(Reproducer { subject, judgement }: &Reproducer, finding: &Finding) -> Folder {
    let launch = Judge::new(subject).ok().and_then(|judge| judge.launch_spec(finding));
    let source = Source {
        original: &subject.text,
        reduced: &subject.text,
        assembly: judgement.assembly.as_deref(),
        needs_launch_file: launch.is_some(),
        launch_files: launch.map(|spec| LaunchFile::files(&spec, &finding.mcpu)).unwrap_or_default(),
        ..Source::default()
    };
    let size = subject.module.as_ref().map_or(0, instruction_count);
    let record = Record {
        format: FORMAT,
        finding: finding.clone(),
        cause: format!("{}: {}", finding.key, Record::NOT_REDUCED),
        fingerprint: Default::default(),
        compiler_version: "unknown".into(),
        compiler_build: None,
        baseline: None,
        change: None,
        original_instructions: size,
        reduced_instructions: size,
        failing_lanes: Vec::new(),
    };
    Folder::new(record, &source)
}
