//! Turns a finding into a folder: reduces it, works out its cause, and gathers the files.

use wavecheck_judge::{Compiler, Judge, Kind, Subject};
use wavecheck_reduce::{Control, Reproducer, instruction_count, reduce};
use wavecheck_reports::{FORMAT, Folder, Record, Source};

use crate::cause::{self, Diagnosis};

/// The folder for the finding with this key.
///
/// # Panics
/// If the reproducer's judgement has no such finding.
pub(crate) fn triage(original: Reproducer, compiler: &dyn Compiler, key: &str, control: Control) -> Folder {
    // Each test of a hang takes the whole time limit, so reducing one is left to the user.
    let is_hang = key == Kind::Hang.name();
    let reduced = if is_hang { original.clone() } else { reduce(original.clone(), compiler, key, control).0 };
    let finding = reduced.judgement.finding(key).expect("reduction keeps the finding").clone();
    let Diagnosis { cause, suspect } = cause::diagnose(&reduced, &finding, compiler, (control.should_stop)());
    let judge = Judge::new(&reduced.subject).ok();
    let launch = finding.evidence.launch.and_then(|index| Some(&judge.as_ref()?.trials().get(index)?.launch));
    let source = Source {
        original: &original.subject,
        reduced: &reduced.subject,
        assembly: reduced.judgement.assembly.as_deref(),
        launch,
        llc: compiler.llc_command(&reduced.subject.job()),
        suspect,
    };
    let size = |subject: &Subject| subject.module.as_ref().map_or(0, instruction_count);
    let record = Record {
        format: FORMAT,
        failing_lanes: judge
            .as_ref()
            .zip(source.assembly)
            .map(|(judge, assembly)| judge.failing_lanes(assembly, &finding))
            .unwrap_or_default(),
        finding,
        cause,
        compiler_version: compiler.version().into(),
        original_instructions: size(&original.subject),
        reduced_instructions: size(&reduced.subject),
    };
    Folder::new(record, &source)
}
