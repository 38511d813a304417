//! Holds the table of LLVM's faults, its drafts and its fingerprints to what the compilers do.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use wavecheck_campaign::fingerprint;
use wavecheck_case::{Overrides, Subject};
use wavecheck_compilers::process::Limits;
use wavecheck_judge::Judge;
use wavecheck_reduce::{Reproducer, instruction_count};
use wavecheck_reports::{Known, Sighting};
use wavecheck_testkit::{has_tools, libllvm_23, pipe};

use crate::Scratch;
use crate::corpus::{entries, expectations, surprises};
use crate::support::{wavecheck, word};

const COLUMNS: [&str; 5] = ["llc-19", "llc-20", "llc-21", "llc-22", "llvm-23"];

fn folders() -> impl Iterator<Item = PathBuf> {
    entries("reports/llvm").filter(|path| path.is_dir())
}

fn name(folder: &Path) -> &str {
    folder.file_name().unwrap().to_str().unwrap()
}

fn verdict(folder: &Path, compiler: &str) -> Option<String> {
    let text = fs::read_to_string(folder.join("reduced.ll")).unwrap();
    expectations(&text).find(|(named, _)| *named == compiler).map(|(_, verdict)| verdict.to_owned())
}

fn is_finding(verdict: &str) -> bool {
    !["clean", "inconclusive"].contains(&verdict)
}

#[test]
fn every_report_replays() {
    let all = surprises(folders().map(|folder| folder.join("reduced.ll")));
    assert!(all.is_empty(), "{}", all.join("\n"));
}

#[test]
fn the_table_gives_the_verdicts_that_are_replayed() {
    let table = fs::read_to_string("reports/llvm/README.md").unwrap();
    assert!(table.contains(&format!("Each of these {} faults", folders().count())));
    for folder in folders() {
        let link = format!("({}/issue.md)", name(&folder));
        let row = table.lines().find(|row| row.contains(&link)).expect(&link);
        let cell = |compiler| match verdict(&folder, compiler) {
            Some(verdict) if is_finding(&verdict) => "yes",
            Some(_) => "no",
            None => "-",
        };
        assert_eq!(Vec::from_iter(row.split(" | ").skip(2).take(5)), COLUMNS.map(cell), "{link}");
    }
}

/// The reports that fail in one way on a compiler. One that may hang or crash has no steady fingerprint.
fn failing_on(compiler: &str) -> impl Iterator<Item = PathBuf> {
    let fails = |verdict: String| is_finding(&verdict) && !verdict.contains(" or ");
    folders().filter(move |folder| verdict(folder, compiler).is_some_and(fails))
}

/// Each reproducer is held to the whole list, so an entry that is too broad takes another's and fails.
#[test]
fn each_report_is_known_as_its_own_fault_and_not_on_another_compiler() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let known = Known::parse(&fs::read_to_string("reports/llvm/known.txt").unwrap()).unwrap();
    let [patient, hasty] = [Limits::default(), Limits { time: Duration::from_secs(2), ..Limits::default() }]
        .map(|limits| wavecheck_compilers::open("llc-22", limits).unwrap());
    let mut mistakes = Vec::new();
    for folder in failing_on("llc-22") {
        let compiler = if verdict(&folder, "llc-22").unwrap() == "hang" { &hasty } else { &patient };
        let text = fs::read_to_string(folder.join("reduced.ll")).unwrap();
        let subject = Subject::new(&text, &Overrides::default()).unwrap();
        let judgement = Judge::new(&subject).unwrap().judge(compiler.as_ref()).unwrap();
        let Some(finding) = &judgement.findings.first().cloned() else {
            let reasons = Vec::from_iter(judgement.all_reasons());
            mistakes.push(format!("{} has no finding: {reasons:?}", folder.display()));
            continue;
        };
        let instructions = instruction_count(subject.module.as_ref().unwrap());
        let (mut facts, _) = fingerprint(&Reproducer { subject, judgement }, finding, compiler.as_ref());
        let fault = |fingerprint: &_| {
            known.fault(Sighting { finding, cause: &finding.key, fingerprint, instructions })
        };
        if fault(&facts) != Some(name(&folder)) {
            let (taken, key) = (fault(&facts), &finding.key);
            mistakes.push(format!("{} is taken for {taken:?}: {key}: {facts:?}", folder.display()));
        }
        facts.remove("compiler:llvm-22");
        facts.insert("compiler:embedded".into());
        assert_eq!(fault(&facts), None);
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

#[test]
fn no_report_is_new_on_llvm_23() {
    let Some(library) = libllvm_23() else { return };
    let files = Vec::from_iter(failing_on("llvm-23").map(|folder| folder.join("reduced.ll")));
    let words = Vec::from_iter(files.iter().map(|file| word(file))).join(" ");
    let options = format!("--compiler {library} --known reports/llvm/known.txt --timeout 3s --json");
    let outcome = wavecheck(&format!("check {words} {options}"));
    let json = outcome.json();
    let findings = json["findings"].as_array().unwrap();
    assert_eq!(findings.iter().find(|finding| finding["known"] != true), None);
    assert_ne!(outcome.status, 1);
    for file in files {
        assert!(
            findings.iter().any(|finding| finding["file"] == file.to_str().unwrap()),
            "{}",
            file.display()
        );
    }
}

#[test]
fn the_c_in_a_draft_is_miscompiled_by_clang() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let (scratch, mut count) = (Scratch::new(), 0);
    for folder in folders() {
        let draft = fs::read_to_string(folder.join("issue.md")).unwrap();
        let Some((_, rest)) = draft.split_once("C reaches it too, with `clang ") else { continue };
        let (options, rest) = rest.split_once("`:\n\n```c\n").unwrap();
        let options = Vec::from_iter(options.split(' ').chain(["-emit-llvm", "-x", "c", "-", "-o", "-"]));
        let ir = pipe("clang-22", &options, rest.split_once("```").unwrap().0).unwrap();
        let file = scratch.write(&format!("{}.ll", name(&folder)), ir);
        wavecheck(&format!("check {file} --compiler clang-22")).expect(1, &["wrong-code"]);
        count += 1;
    }
    assert!(count > 0);
}
