//! Replays the files in which each `; EXPECT: COMPILER: VERDICT` line states a result.

use std::fs;
use std::path::{Path, PathBuf};

use wavecheck_testkit::{has_tools, libllvm_23};

use crate::support::{wavecheck, word};

pub fn entries(folder: &str) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

/// Each compiler and its verdict. `hang or crash` allows either.
pub fn expectations(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| line.strip_prefix("; EXPECT: ")?.split_once(": "))
}

/// What `--compiler` takes for a compiler that an `EXPECT` line names, if it is installed.
fn installed(compiler: &str) -> Option<String> {
    match compiler {
        "embedded" => Some(compiler.into()),
        "llvm-23" => libllvm_23(),
        _ => has_tools(&[compiler.split(' ').next().unwrap()]).then(|| compiler.into()),
    }
}

/// The ways in which a file's verdicts differ from those that it states.
pub fn surprises(path: &Path) -> Vec<String> {
    let text = fs::read_to_string(path).unwrap();
    assert!(expectations(&text).next().is_some(), "{} states no verdict", path.display());
    let surprise = |(compiler, expected): (&str, &str)| {
        let compiler = installed(compiler)?;
        let timeout = if expected.contains("hang") { "--timeout 3s" } else { "" };
        let outcome = wavecheck(&format!("check {} --json --compiler '{compiler}' {timeout}", word(path)));
        let verdict = outcome.json()["verdict"].as_str().unwrap().to_owned();
        let actual = outcome.findings("kind").into_iter().next().unwrap_or(verdict);
        (!expected.split(" or ").any(|it| it == actual))
            .then(|| format!("{} on {compiler} is not {expected}: {}", path.display(), outcome.stdout))
    };
    expectations(&text).filter_map(surprise).collect()
}

#[test]
fn every_regression_case_gives_the_verdicts_that_it_states() {
    let all = Vec::from_iter(entries("corpus/regressions").flat_map(|path| surprises(&path)));
    assert!(all.is_empty(), "{}", all.join("\n"));
}
