//! Reduces findings of mixed kinds, beside `llvm-reduce`.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use wavecheck_campaign::{Effort, subject_of, suited_config};
use wavecheck_case::{Compiler, Header, Subject};
use wavecheck_compilers::Llvm;
use wavecheck_compilers::process::Limits;
use wavecheck_findings::Kind;
use wavecheck_generate::{Config, from_seed};
use wavecheck_judge::Judge;
use wavecheck_reduce::{Control, Reproducer, instruction_count, reduce};

use crate::LLC;
use crate::cases::llc;

const FINDINGS: usize = 20;

/// What one reducer made of one finding.
struct Outcome {
    calls: usize,
    instructions: usize,
}

pub fn beside_llvm_reduce() {
    let (mut ratios, mut larger) = (Vec::new(), 0);
    for finding in findings() {
        let key = finding.judgement.findings[0].key.clone();
        let ((theirs, is_defined), ours) =
            (with_llvm_reduce(&finding.subject, &key), with_ours(finding, &key));
        println!(
            "  {:3} and {:4} calls, {:2} and {:3} instructions{}: {key:.60}",
            ours.calls,
            theirs.calls,
            ours.instructions,
            theirs.instructions,
            if is_defined { "" } else { " (undefined)" }
        );
        ratios.push(ours.calls as f64 / theirs.calls as f64);
        larger += usize::from(is_defined && ours.instructions > theirs.instructions);
    }
    ratios.sort_by(f64::total_cmp);
    let (median, worst) =
        (f64::midpoint(ratios[FINDINGS / 2 - 1], ratios[FINDINGS / 2]), ratios[FINDINGS - 1]);
    println!(
        "  {median:.2} of llvm-reduce's calls in the median, {worst:.2} at worst; {larger} results larger"
    );
}

/// The first findings on generated cases, with a quota for each kind and no message twice.
fn findings() -> impl Iterator<Item = Reproducer> {
    let llc = llc();
    let config = suited_config(&Config::default(), &[&llc]).unwrap();
    let (mut counts, mut messages) = (BTreeMap::<Kind, usize>::new(), BTreeSet::new());
    let judged = (0..).map(move |seed| {
        // `llvm-reduce` gets what `llc` gets, which has no pins.
        let subject = subject_of(&from_seed(seed, &config), Effort::Quick);
        let input = llc.llc_command(&subject.job()).unwrap().input;
        let ir = wavecheck_case::read_ir(&input).unwrap().to_string();
        let subject = subject.variant(&ir, subject.header.clone());
        let judgement = Judge::new(&subject).unwrap().judge(&llc).unwrap();
        Reproducer { subject, judgement }
    });
    let is_wanted = move |it: &Reproducer| {
        let Some(finding) = it.judgement.findings.first().filter(|it| it.kind != Kind::Hang) else {
            return false;
        };
        let (count, quota) =
            (counts.entry(finding.kind).or_default(), if finding.kind == Kind::WrongCode { 8 } else { 3 });
        let is_wanted =
            *count < quota && (!finding.has_message_in_key() || messages.insert(finding.key.clone()));
        *count += usize::from(is_wanted);
        is_wanted
    };
    judged.filter(is_wanted).take(FINDINGS)
}

fn with_ours(finding: Reproducer, key: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let (llc, calls) = (folder.path().join("llc"), folder.path().join("calls"));
    write_script(&llc, &format!("echo >> \"${{0%/*}}/calls\"; exec {LLC} \"$@\""));
    write_script(&folder.path().join("opt"), "exec opt-22 \"$@\"");
    let compiler =
        Llvm::command(&shlex::try_quote(llc.to_str().unwrap()).unwrap(), Limits::default()).unwrap();
    let reduced = reduce(finding, &compiler, key, Control::default());
    Outcome { calls: fs::read(calls).unwrap().len(), instructions: size(&reduced.subject) }
}

/// Also says whether the result is free of undefined behaviour. Each of its tests counts as one call.
fn with_llvm_reduce(subject: &Subject, key: &str) -> (Outcome, bool) {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("original.ll"), &subject.text).unwrap();
    // It drops comments, and so the header.
    let header = Header { steered: 0, ..subject.header.clone() };
    fs::write(path("header"), subject.variant("", header.clone()).text).unwrap();
    // Many of its candidates loop for ever.
    let limits = "--max-steps 100000 --timeout 3s";
    let check = format!("\"$WAVECHECK\" check - --compiler {LLC} --expect \"$KEY\" {limits}");
    write_script(&path("test"), &format!("echo >> calls; cat header \"$1\" | {check}"));
    let mut command = Command::new("llvm-reduce-22");
    command.current_dir(&folder).env("WAVECHECK", env!("CARGO_BIN_EXE_wavecheck")).env("KEY", key);
    let output = command.args(["--test=./test", "original.ll", "-o", "reduced.ll"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let reduced = subject.variant(&fs::read_to_string(path("reduced.ll")).unwrap(), header);
    let is_defined = Judge::new(&reduced).is_ok_and(|judge| judge.is_well_defined());
    (Outcome { calls: fs::read(path("calls")).unwrap().len(), instructions: size(&reduced) }, is_defined)
}

fn size(subject: &Subject) -> usize {
    subject.module.as_ref().map_or(usize::MAX, instruction_count)
}

fn write_script(path: &Path, commands: &str) {
    fs::write(path, format!("#!/bin/sh\n{commands}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}
