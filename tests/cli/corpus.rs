//! Replays the files in which each `; EXPECT: COMPILER: VERDICT` line states a result.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use wavecheck_campaign::fingerprint;
use wavecheck_case::{Overrides, Subject};
use wavecheck_compilers::process::Limits;
use wavecheck_judge::Judge;
use wavecheck_reduce::{Reproducer, instruction_count};
use wavecheck_reports::{Known, Sighting};
use wavecheck_testkit::has_tools;

use crate::support::{wavecheck, word};

fn entries(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// The ways in which a file's verdicts differ from those that it states.
fn surprises(path: &Path) -> Vec<String> {
    let text = fs::read_to_string(path).unwrap();
    let expectations =
        Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix("; EXPECT: ")?.split_once(": ")));
    assert!(!expectations.is_empty(), "{} states no verdict", path.display());
    let is_there =
        |compiler: &str| compiler == "embedded" || has_tools(&[compiler.split(' ').next().unwrap()]);
    let surprise = |(compiler, expected): (&str, &str)| {
        let timeout = if expected == "hang" { "--timeout 3s" } else { "" };
        let outcome = wavecheck(&format!("check {} --json --compiler '{compiler}' {timeout}", word(path)));
        let verdict = outcome.json()["verdict"].as_str().unwrap().to_owned();
        let actual = outcome.findings("kind").into_iter().next().unwrap_or(verdict);
        (actual != expected)
            .then(|| format!("{} on {compiler} is not {expected}: {}", path.display(), outcome.stdout))
    };
    expectations.into_iter().filter(|(compiler, _)| is_there(compiler)).filter_map(surprise).collect()
}

#[test]
fn every_regression_case_gives_the_verdicts_that_it_states() {
    let all = Vec::from_iter(entries("corpus/regressions").flat_map(|path| surprises(&path)));
    assert!(all.is_empty(), "{}", all.join("\n"));
}

/// Each reproducer is held to the whole list, so an entry that is too broad takes another's and fails.
#[test]
fn each_llvm_report_is_known_as_its_own_fault_and_not_on_another_compiler() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let known = Known::parse(&fs::read_to_string("reports/llvm/known.txt").unwrap()).unwrap();
    let compiler =
        wavecheck_compilers::open("llc-22", Limits { time: Duration::from_secs(3), ..Limits::default() })
            .unwrap();
    let mut mistakes = Vec::new();
    for folder in entries("reports/llvm").filter(|path| path.is_dir()) {
        let text = fs::read_to_string(folder.join("reduced.ll")).unwrap();
        let subject = Subject::new(&text, &Overrides::default()).unwrap();
        let judgement = Judge::new(&subject).unwrap().judge(compiler.as_ref()).unwrap();
        let Some(finding) =
            &judgement.findings.first().cloned().filter(|_| text.contains("; EXPECT: llc-22: "))
        else {
            continue;
        };
        let instructions = instruction_count(subject.module.as_ref().unwrap());
        let (mut facts, _) = fingerprint(&Reproducer { subject, judgement }, finding, compiler.as_ref());
        let fault = |fingerprint: &_| {
            known.fault(Sighting { finding, cause: &finding.key, fingerprint, instructions })
        };
        if fault(&facts) != folder.file_name().unwrap().to_str() {
            mistakes.push(format!(
                "{} is taken for {:?}: {}: {facts:?}",
                folder.display(),
                fault(&facts),
                finding.key
            ));
        }
        facts.remove("compiler:llvm-22");
        facts.insert("compiler:embedded".into());
        assert_eq!(fault(&facts), None);
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}

#[test]
fn every_llvm_report_replays_and_is_in_the_table() {
    let (table, mut all) = (fs::read_to_string("reports/llvm/README.md").unwrap(), Vec::new());
    for folder in entries("reports/llvm").filter(|path| path.is_dir()) {
        assert!(
            table.contains(&format!("({}/issue.md)", folder.file_name().unwrap().display())),
            "{folder:?}"
        );
        all.extend(surprises(&folder.join("reduced.ll")));
    }
    assert!(all.is_empty(), "{}", all.join("\n"));
}
