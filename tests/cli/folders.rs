//! `check` on several files and on folders.

use std::fs;

use wavecheck_testkit::has_tools;

use crate::support::wavecheck;
use crate::{SDWA_BUG, Scratch};

const FAULTY: &str = "embedded:sext-as-zext";
const RUN: &str = "; RUN: llc -mcpu=gfx942 < %s\n";
const RIGHT: &str = "define i32 @right(i32 %x) {\n%y = xor i32 %x, 9\nret i32 %y\n}\n";
const EXTENDS: &str =
    "define i32 @extends(i32 %x) {\n%b = trunc i32 %x to i8\n%y = sext i8 %b to i32\nret i32 %y\n}\n";

/// A folder `tests` with these files, the last of them in a folder of its own.
fn suite(files: &[(&str, String)]) -> Scratch {
    let scratch = Scratch::new();
    fs::create_dir_all(scratch.0.path().join("tests/inner")).unwrap();
    scratch.write("tests/notes.txt", "not IR");
    for (index, (name, text)) in files.iter().enumerate() {
        scratch.write(&format!("tests/{}{name}", if index + 1 == files.len() { "inner/" } else { "" }), text);
    }
    scratch
}

#[test]
fn the_status_is_that_of_the_worst_file() {
    let scratch = suite(&[("a.ll", format!("{RUN}{RIGHT}")), ("b.ll", format!("{RUN}{RIGHT}{EXTENDS}"))]);
    let folder = scratch.path("tests");
    wavecheck(&format!("check {folder}"))
        .expect(0, &["3 functions in 2 files", "3  clean", "0  with findings"]);
    wavecheck(&format!("check {folder} --compiler {FAULTY}"))
        .expect(1, &["b.ll", "@extends", "1  with findings"]);

    scratch.write("tests/invalid.ll", format!("{RUN}define i32 @f() {{\nret i64 0\n}}\n"));
    scratch.write("tests/opt.ll", format!("; RUN: opt -passes=gvn %s\n{RIGHT}"));
    wavecheck(&format!("check {folder}"))
        .expect(125, &["3  clean", "2  inconclusive", "invalid.ll:3", "not-for-llc"]);
    wavecheck(&format!("check {folder} {}", scratch.path("missing.ll"))).expect(2, &["missing.ll"]);
}

#[test]
fn a_folder_with_no_program_is_no_pass() {
    let scratch = suite(&[]);
    wavecheck(&format!("check {}", scratch.path("tests"))).expect(2, &["there is no IR"]);
}

#[test]
fn the_rows_do_not_depend_on_the_number_of_jobs() {
    let scratch = suite(&[("a.ll", format!("{RUN}{RIGHT}")), ("b.ll", format!("{RUN}{RIGHT}{EXTENDS}"))]);
    let [one, two] = [1, 2].map(|jobs| {
        wavecheck(&format!("check {} --compiler {FAULTY} --json -j {jobs}", scratch.path("tests"))).json()
    });
    assert_eq!(one, two);
    assert_eq!(one["counts"], serde_json::json!({"clean": 2, "inconclusive": 0, "finding": 1, "not_new": 0}));
    assert!(one["findings"][0]["file"].as_str().unwrap().ends_with("inner/b.ll"));
}

#[test]
fn findings_get_folders_and_reports_and_can_then_be_known() {
    let scratch = suite(&[("a.ll", format!("{RUN}{RIGHT}{EXTENDS}"))]);
    let (check, out) = (format!("check {} --compiler {FAULTY}", scratch.path("tests")), scratch.path("out"));
    wavecheck(&format!("{check} --out {out}")).expect(1, &[]);
    assert!(scratch.read("out/junit.xml").contains("failures=\"1\""));
    assert!(scratch.read("out/report.html").contains("1 new finding"));

    let folder = &wavecheck(&format!("report {out} --json")).findings("path")[0];
    let known = scratch.write("known.txt", wavecheck(&format!("known {folder}")).expect(0, &[]).stdout);
    wavecheck(&format!("{check} --known {known}")).expect(0, &["known: ", "1  not new"]);
    let other = check.replace(FAULTY, "embedded:dropped-wait");
    let kernel = scratch.kernel("%y = add i32 %x, 1");
    wavecheck(&format!("{other} {kernel} --known {known}")).expect(1, &[]);
}

#[test]
fn an_inconclusive_function_keeps_the_reports_from_passing_too() {
    let scratch = suite(&[("a.ll", format!("{RUN}{}define void @u() {{\nunreachable\n}}\n", RIGHT))]);
    let out = scratch.path("out");
    wavecheck(&format!("check {} --out {out}", scratch.path("tests"))).expect(125, &[]);
    wavecheck(&format!("report {out}")).expect(125, &["1 of 2 verdicts are inconclusive"]);
}

#[test]
fn the_shipped_list_excuses_its_own_reproducer() {
    if has_tools(&["llc-22"]) {
        wavecheck(&format!("check {SDWA_BUG} --compiler llc-22 --known reports/llvm/known.txt"))
            .expect(0, &["sdwa-i16-ashr-sign-leak", "1 function: 1 not new"]);
    }
}
