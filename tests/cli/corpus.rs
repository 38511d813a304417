//! Replays the files in which each `; EXPECT: COMPILER: VERDICT` line states a result.

use std::fs;
use std::path::{Path, PathBuf};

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
