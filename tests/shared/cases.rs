//! The small files in `cases/`, each with the verdict that it must get.

use std::fs;

use wavecheck_testkit::{has_tools, shared};

use crate::support::{Outcome, command, wavecheck, word};

#[track_caller]
fn assert_rows(topic: &str) {
    if !has_tools(&["llc-22", "opt-22"]) {
        return;
    }
    let index = fs::read_to_string(shared("cases/index.tsv")).unwrap();
    let rows = Vec::from_iter(
        index.lines().map(|line| Vec::from_iter(line.split('\t'))).filter(|it| it[0] == topic),
    );
    assert!(!rows.is_empty());
    for row in rows {
        let outcome = Outcome::of(command(&format!("{} --json", row[1])).current_dir(shared("cases")));
        let is_right = match row[2] {
            "clean" => outcome.status == 0,
            "no-finding" => [0, 125].contains(&outcome.status),
            "finding" => outcome.status == 1,
            kind => outcome.findings("kind").iter().any(|it| it == kind),
        };
        assert!(is_right, "`{}` is not {}: {outcome:#?}", row[1], row[2]);
    }
}

#[test]
fn each_verdict_row_holds() {
    assert_rows("verdict");
}

#[test]
fn each_alarm_row_holds() {
    assert_rows("alarm");
}

#[test]
fn each_float_row_holds() {
    assert_rows("float");
}

#[test]
fn each_sync_row_holds() {
    assert_rows("sync");
}

#[test]
fn each_suite_row_holds() {
    assert_rows("suite");
}

#[test]
fn a_store_that_needs_a_large_argument_is_reached() {
    if has_tools(&["llc-22"]) {
        let (path, folder) = (shared("cases/stores-only-for-large-n.ll"), tempfile::tempdir().unwrap());
        let arguments = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942"];
        let right =
            wavecheck_testkit::pipe("llc-22", &arguments, &fs::read_to_string(&path).unwrap()).unwrap();
        let assembly = folder.path().join("k.s");
        for (text, status) in [(right.replace("v_xor_b32", "v_and_b32"), 1), (right, 0)] {
            fs::write(&assembly, text).unwrap();
            wavecheck(&format!("check {} --asm {}", word(&path), word(&assembly))).expect(status, &[]);
        }
    }
}
