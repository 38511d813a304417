//! Replays the files in which each `; EXPECT: COMPILER: VERDICT` line states a result.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;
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

/// What a run on many files says of one: the kind of its first finding, or else whether it is clean.
fn verdict<'a>(json: &'a Value, file: &str) -> &'a str {
    let of_file = |list: &str| json[list].as_array().unwrap().iter().filter(move |it| it["file"] == file);
    assert!(of_file("functions").next().is_some(), "{file} was not judged");
    match of_file("findings").next() {
        Some(finding) => finding["kind"].as_str().unwrap(),
        None if of_file("functions").all(|row| row["verdict"] == "clean") => "clean",
        None => "inconclusive",
    }
}

/// The ways in which the verdicts of some files differ from those that they state.
pub fn surprises(paths: impl Iterator<Item = PathBuf>) -> Vec<String> {
    // Starting a compiler takes most of the time, so each gets all its files in one run.
    let mut runs = BTreeMap::<_, Vec<_>>::new();
    for path in paths {
        let text = fs::read_to_string(&path).unwrap();
        assert!(expectations(&text).next().is_some(), "{} states no verdict", path.display());
        for (compiler, expected) in expectations(&text) {
            let timeout = if expected.contains("hang") { "--timeout 2s" } else { "" };
            runs.entry((compiler.to_owned(), timeout)).or_default().push((path.clone(), expected.to_owned()));
        }
    }
    let mut surprises = Vec::new();
    for ((name, timeout), files) in runs {
        let Some(compiler) = installed(&name) else { continue };
        let words = Vec::from_iter(files.iter().map(|(path, _)| word(path))).join(" ");
        let json = wavecheck(&format!("check {words} --json --compiler '{compiler}' {timeout}")).json();
        for (path, expected) in &files {
            let actual = verdict(&json, path.to_str().unwrap());
            if !expected.split(" or ").any(|it| it == actual) {
                surprises.push(format!("{} on {name} is {actual}, not {expected}", path.display()));
            }
        }
    }
    surprises
}

#[test]
fn every_regression_case_gives_the_verdicts_that_it_states() {
    let all = surprises(entries("corpus/regressions"));
    assert!(all.is_empty(), "{}", all.join("\n"));
}
