//! The lit test in a finding's folder fails on a version of LLVM that has the fault, and passes on one that has not.

use std::fs;
use std::path::Path;
use std::process::Command;

use wavecheck_testkit::{has_tools, shared};

use crate::support::{wavecheck, word};
use crate::{Bug, VERSIONS};

/// Runs a test's RUN lines as lit would, with one version's tools. Only LLVM 22 has an assembler here.
fn passes(test: &Path, version: &str) -> bool {
    let text = fs::read_to_string(test).unwrap();
    let substituted = |line: &str| {
        let tool = |word: &str| match word.trim_start_matches('\'') {
            "llc" | "opt" => format!("{word}-{version}"),
            "llvm-mc" => "llvm-mc-22".into(),
            "not" => "!".into(),
            "wavecheck" => crate::support::word(env!("CARGO_BIN_EXE_wavecheck").as_ref()),
            _ => word.into(),
        };
        Vec::from_iter(line.split(' ').map(tool)).join(" ").replace("%s", &word(test))
    };
    let succeeds = |line| {
        Command::new("bash")
            .args(["-o", "pipefail", "-c", &substituted(line)])
            .output()
            .unwrap()
            .status
            .success()
    };
    text.lines().filter_map(|line| line.strip_prefix("; RUN: ")).all(succeeds)
}

#[test]
fn each_bugs_test_fails_on_a_bad_version_and_passes_on_a_good_one() {
    let mut failures = Vec::new();
    for bug in Bug::all().iter().chain(&Bug::of("public-bugs")).filter(|bug| bug.kind != "disputed") {
        let newest = |listed: &str| VERSIONS.into_iter().rfind(|version| listed.contains(version));
        let Some((bad, good)) = newest(&bug.bad).zip(newest(&bug.good)) else { continue };
        if !has_tools(&[&format!("llc-{bad}"), &format!("llc-{good}")]) {
            continue;
        }
        let out = tempfile::tempdir().unwrap();
        let options =
            format!("--mcpu {} --compiler 'llc-{bad} {}' {}", bug.mcpu, bug.flags, bug.passes_option());
        wavecheck(&format!("reduce {} {options} --out {}", word(&shared(&bug.file)), word(out.path())))
            .expect(0, &[]);
        let folder = fs::read_dir(out.path().join("findings")).unwrap().next().unwrap().unwrap();
        let test = folder.path().join("test.ll");
        let results = [bad, good].map(|version| passes(&test, version));
        if results != [false, true] {
            failures.push(format!(
                "{} on {bad} and {good}: {results:?}\n{}",
                bug.file,
                fs::read_to_string(test).unwrap()
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
