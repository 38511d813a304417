//! Reduces findings of mixed kinds, beside `llvm-reduce`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, iter, thread};

use wavecheck_campaign::{Effort, subject_of, suited_config};
use wavecheck_case::{Compiler, Subject};
use wavecheck_compilers::Llvm;
use wavecheck_compilers::process::Limits;
use wavecheck_findings::Kind;
use wavecheck_generate::{Config, from_seed};
use wavecheck_judge::{Judge, Sought};
use wavecheck_reduce::{Control, Reproducer, instruction_count, reduce};

use crate::LLC;
use crate::cases::llc;

const FINDINGS: usize = 20;

/// What one reducer made of one finding.
struct Outcome {
    calls: usize,
    result: Subject,
}

pub fn beside_llvm_reduce() {
    let (mut ratios, mut larger) = (Vec::new(), 0);
    for finding in findings() {
        let key = finding.judgement.findings[0].key.clone();
        let (theirs, ours) = (with_llvm_reduce(&finding), with_ours(finding, &key));
        let is_defined = Judge::new(&theirs.result).is_ok_and(|judge| judge.is_well_defined());
        println!(
            "  {:3} and {:4} calls, {:2} and {:3} instructions{}: {key:.60}",
            ours.calls,
            theirs.calls,
            size(&ours.result),
            size(&theirs.result),
            if is_defined { "" } else { " (undefined)" }
        );
        ratios.push(ours.calls as f64 / theirs.calls as f64);
        larger += usize::from(is_defined && size(&ours.result) > size(&theirs.result));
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
    Outcome { calls: fs::read(calls).unwrap().len(), result: reduced.subject }
}

/// Each of `llvm-reduce`'s tests counts as one call. It makes thousands, so its script only passes each on to this
/// process, which has LLVM loaded.
fn with_llvm_reduce(Reproducer { subject, judgement }: &Reproducer) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::write(path("original.ll"), &subject.text).unwrap();
    write_script(&path("test"), "echo \"$1\" > question; read status < answer; exit $status");
    assert!(Command::new("mkfifo").args([path("question"), path("answer")]).status().unwrap().success());

    // It drops comments, and so the header. Many of its candidates loop for ever.
    let with_header = |file: &str| Subject {
        max_steps: Some(100_000),
        max_compile_time: Some(Duration::from_secs(1)),
        keeps_to_header: true,
        ..subject.variant(&fs::read_to_string(path(file)).unwrap(), subject.header.clone())
    };
    let (llc, sought) = (llc(), Sought::of(&judgement.findings[0]));
    let compiler = llc.warm().unwrap_or(&llc);
    let answer_questions = || {
        let questions = iter::repeat_with(|| fs::read_to_string(path("question")).unwrap());
        let mut answers = HashMap::new();
        let answer = |file: String| {
            let candidate = with_header(file.trim_end());
            let shows = || Judge::new(&candidate).is_ok_and(|it| it.reproduce(compiler, sought).is_some());
            let shows = *answers.entry(candidate.text.clone()).or_insert_with(shows);
            fs::write(path("answer"), if shows { "0\n" } else { "1\n" }).unwrap();
        };
        questions.take_while(|file| !file.is_empty()).map(answer).count()
    };
    let (calls, output) = thread::scope(|scope| {
        let calls = scope.spawn(answer_questions);
        let mut command = Command::new("llvm-reduce-22");
        let output =
            command.current_dir(&folder).args(["--test=./test", "original.ll", "-o", "reduced.ll"]).output();
        fs::write(path("question"), "").unwrap();
        (calls.join().unwrap(), output.unwrap())
    });
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Outcome { calls, result: with_header("reduced.ll") }
}

fn size(subject: &Subject) -> usize {
    subject.module.as_ref().map_or(usize::MAX, instruction_count)
}

fn write_script(path: &Path, commands: &str) {
    fs::write(path, format!("#!/bin/sh\n{commands}\n")).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}
