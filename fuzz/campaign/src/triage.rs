//! Turns a finding into a folder: reduces it, works out its cause, and gathers the files.

use wavecheck_case::{Compiler, Subject};
use wavecheck_findings::{Finding, Kind};
use wavecheck_judge::Judge;
use wavecheck_launch::LaunchFile;
use wavecheck_reduce::{Control, Depth, Reproducer, instruction_count, reduce};
use wavecheck_reports::{FORMAT, Folder, Record, Source};

use crate::cause::{Clue, Diagnosis, Failing};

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

    pub(crate) fn clue(&self) -> Clue {
        Clue::of(self.finding())
    }

    /// What the finding has in common with most others of its cause, as far as shows without compiling.
    pub(crate) fn signature(&self) -> String {
        format!("{}: {}", self.compiler.name(), self.failing().appearance())
    }

    /// Starts the reduction and gives a closer signature, unless the first one is close enough.
    pub(crate) fn sketch(&mut self, control: Control) -> Option<String> {
        if self.clue() != Clue::Value {
            return None;
        }
        self.reduce(Control { depth: Depth::Rough, ..control });
        Some(format!("{}: sketch: {}", self.compiler.name(), self.failing().outline()))
    }

    pub fn finish(mut self, control: Control) -> Folder {
        // Each test of a hang takes the whole time limit, so reducing one is left to the user.
        if self.finding().kind != Kind::Hang {
            self.reduce(control);
        }
        let (reduced, finding) = (&self.smallest, self.finding());
        let Diagnosis { cause, suspect } = self.failing().diagnose(self.compiler, control.should_stop);
        let judge = Judge::new(&reduced.subject).ok();
        let launch = judge.as_ref().and_then(|judge| judge.launch_spec(finding));
        let source = Source {
            original: &self.original.text,
            reduced: &reduced.subject.text,
            passes: reduced.subject.passes.as_deref(),
            assembly: reduced.judgement.assembly.as_deref(),
            needs_launch_file: launch.is_some() && reduced.subject.launch_file.is_some(),
            launch_files: launch.map(|spec| LaunchFile::files(&spec, &finding.mcpu)).unwrap_or_default(),
            llc: self.compiler.llc_command(&reduced.subject.job()),
            suspect,
        };
        let size = |subject: &Subject| subject.module.as_ref().map_or(0, instruction_count);
        let lanes = judge
            .as_ref()
            .zip(source.assembly)
            .map(|(judge, text)| judge.failing_lanes(self.compiler, text, finding));
        let record = Record {
            format: FORMAT,
            failing_lanes: lanes.unwrap_or_default(),
            finding: finding.clone(),
            cause,
            compiler_version: self.compiler.version().into(),
            original_instructions: size(&self.original),
            reduced_instructions: size(&reduced.subject),
        };
        Folder::new(record, &source)
    }

    fn reduce(&mut self, control: Control) {
        self.smallest = reduce(self.smallest.clone(), self.compiler, &self.key, control);
    }

    fn finding(&self) -> &Finding {
        self.smallest.judgement.finding(&self.key).expect("reduction keeps the finding")
    }

    fn failing(&self) -> Failing<'_> {
        Failing { reproducer: &self.smallest, finding: self.finding() }
    }
}
