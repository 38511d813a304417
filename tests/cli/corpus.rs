//! Replays the files in which each `; EXPECT: COMPILER: VERDICT` line states a result.

use std::fs;
use std::path::{Path, PathBuf};

use wavecheck_testkit::has_tools;

use crate::Scratch;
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

/// Users' known-findings files hold these names, so they must not drift.
#[test]
fn causes_keep_their_names() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let known = fs::read_to_string("reports/llvm/known.txt").unwrap();
    for (fault, cause) in [
        ("sdwa-i16-ashr-sign-leak", "wrong-code: si-peephole-sdwa: SDWA"),
        ("addc-fold-wrong-carry-out", "wrong-code: amdgpu-isel: a carry"),
        ("structurizer-hoist-leaks-into-phi", "wrong-code: control flow"),
        ("gisel-divergent-phi-in-sgpr", "wrong-code: GlobalISel: control flow"),
        ("inreg-arg-register-mismatch", "wrong-code: an inreg call"),
        ("gisel-agpr-operand-not-copied", "rejected: cannot select: an AGPR operand"),
        ("scheduler-crash-physical-asm-output", "crash: in pass 'Machine Instruction Scheduler': SIGSEGV"),
    ] {
        let out = Scratch::new();
        let line =
            format!("reduce reports/llvm/{fault}/reduced.ll --compiler llc-22 --out {}", out.path("out"));
        assert_eq!(wavecheck(&line).expect(0, &[]).stderr.lines().next(), Some(cause));
        assert!(known.lines().any(|line| line == cause), "{cause}");
    }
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
