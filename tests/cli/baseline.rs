//! `--baseline`: only what fails here and not there is a finding.

use std::process::Command;

use wavecheck_testkit::has_tools;

use crate::support::{Outcome, wavecheck};
use crate::{SDWA_BUG, Scratch};

const FAULTY: &str = "embedded:sext-as-zext";
const SIGN_EXTENSION: &str = "%b = trunc i32 %x to i8\n%y = sext i8 %b to i32";

#[test]
fn check_tells_a_regression_from_a_fix_and_from_the_same_code() {
    let scratch = Scratch::new();
    let file = scratch.kernel(SIGN_EXTENSION);
    for (compiler, baseline, status, text) in [
        (FAULTY, "embedded", 1, "wrong-code"),
        ("embedded", FAULTY, 0, "The change fixed 1"),
        (FAULTY, FAULTY, 0, "The output never differed"),
    ] {
        wavecheck(&format!("check {file} --compiler {compiler} --baseline {baseline}"))
            .expect(status, &[text]);
    }
}

#[test]
fn an_old_fault_in_one_function_hides_no_new_one_in_another() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let other = "define i32 @other(i32 %x) {\n%y = xor i32 %x, 4660\nret i32 %y\n}\n";
    let file = scratch.write("two.ll", std::fs::read_to_string(SDWA_BUG).unwrap() + other);
    let patched = scratch.altered_llc("s/0x1234/0x1235/");
    let outcome = wavecheck(&format!("check {file} --compiler {patched} --baseline llc-22 --json"));
    assert_eq!(outcome.findings("function"), ["other"]);
    assert_eq!(outcome.json()["functions"][0]["baseline"], "fails-on-both");
    wavecheck(&format!("check {SDWA_BUG} --compiler llc-22 --baseline 'llc-22 -amdgpu-snop-padding=1'"))
        .expect(0, &[]);
}

#[test]
fn a_function_that_crashes_both_compilers_hides_no_other() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let text = "; RUN: llc -mcpu=gfx942
        define i32 @crashes(i32 %x) {\n%y = mul i32 %x, 7777\nret i32 %y\n}
        define i32 @calls(i32 %x) {\n%y = call i32 @crashes(i32 %x)\nret i32 %y\n}
        define i32 @other(i32 %x) {\n%y = xor i32 %x, 4660\nret i32 %y\n}";
    let file = scratch.write("three.ll", text);
    let crashing = |name: &str, llc: &str| {
        let commands = format!(
            "case \"$*\" in *--version*) exec llc-22 \"$@\";; esac; ir=$(cat)
             case $ir in *' 7777'*) kill -SEGV $$;; esac; printf '%s\\n' \"$ir\" | {llc} \"$@\""
        );
        scratch.script(name, &commands)
    };
    let old = crashing("old", "llc-22");
    let new = crashing("new", &scratch.altered_llc("s/0x1234/0x1235/"));
    let check = |options: &str| wavecheck(&format!("check {file} --compiler {options} --json"));
    assert_eq!(check(&new).findings("function"), ["crashes", "other"]);
    assert_eq!(check(&format!("{new} --baseline {old}")).findings("function"), ["other"]);
    check(&format!("{old} --baseline {old}")).expect(0, &["fails-on-both"]);
}

#[test]
fn a_change_that_drops_every_wait_hides_no_other() {
    if has_tools(&["llc-22"]) {
        let scratch = Scratch::new();
        let patched = scratch.altered_llc("/s_waitcnt vmcnt/d; s/0x1234/0x1235/");
        let outcome = wavecheck(&format!(
            "check {} --compiler {patched} --json",
            scratch.kernel("%y = xor i32 %x, 4660")
        ));
        assert_eq!(outcome.findings("kind"), ["wrong-code", "sync"]);
    }
}

#[test]
fn a_finding_is_inconclusive_if_the_baseline_cannot_take_the_program() {
    let scratch = Scratch::new();
    let old = scratch.fake_compiler("echo 'gfx942 is not a recognized processor' >&2");
    let line = format!("check {} --compiler {FAULTY} --baseline {old}", scratch.kernel(SIGN_EXTENSION));
    wavecheck(&line).expect(125, &["the baseline cannot be judged"]);
}

#[test]
fn check_names_the_first_bad_pass() {
    if has_tools(&["llc-22"]) {
        for options in ["--blame", "--baseline 'llc-22 -O0'"] {
            wavecheck(&format!("check {SDWA_BUG} --compiler llc-22 {options}"))
                .expect(1, &["first bad pass: si-peephole-sdwa"]);
        }
    }
}

#[test]
fn reduction_keeps_the_baseline_right() {
    let scratch = Scratch::new();
    // The baseline crashes on any program that has lost the multiplication.
    let own = crate::support::word(env!("CARGO_BIN_EXE_wavecheck").as_ref());
    let baseline = scratch.fake_compiler(&format!(
        "case \"$*\" in *filetype=obj*) exit;; esac; ir=$(cat)
         case $ir in *' mul '*) echo \"$ir\" | {own} compile - --mcpu gfx942;; *) kill -SEGV $$;; esac"
    ));
    let file = scratch.kernel("%m = mul i32 %x, 77\n%b = trunc i32 %m to i8\n%y = sext i8 %b to i32");
    let reduced = |options: &str| {
        wavecheck(&format!("reduce {file} --compiler {FAULTY} {options}")).expect(0, &[]).stdout
    };
    assert!(reduced(&format!("--baseline {baseline}")).contains(" mul ") && !reduced("").contains(" mul "));
}

#[test]
fn a_campaign_in_which_the_output_never_differs_passes_and_says_so_last() {
    let out = Scratch::new();
    let line =
        format!("fuzz --compiler {FAULTY} --baseline {FAULTY} --cases 20 --seed 1 --out {}", out.path("out"));
    assert!(
        wavecheck(&line).expect(0, &[]).stdout.ends_with("never differed from the baseline's in 20 cases.\n")
    );
}

#[test]
fn a_campaign_counts_what_a_change_fixed_and_makes_more_cases_that_reach_it() {
    let out = Scratch::new();
    let line =
        "fuzz --compiler embedded --baseline embedded:phi-source-overwritten --cases 40 --seed 1 --json";
    let counts =
        wavecheck(&format!("{line} --out {}", out.path("out"))).expect(0, &[]).json()["baseline"].take();
    assert!(
        ["reached", "fixed", "variations"].iter().all(|count| counts[count].as_u64() > Some(0)),
        "{counts}"
    );
}

#[test]
fn two_changes_make_two_groups_that_replay_from_anywhere() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.altered_llc("s/v_xor_b32/v_or_b32/; s/v_ashrrev_i32/v_lshrrev_b32/");
    let line =
        "fuzz --compiler ./llc-0 --baseline llc-22 --mcpu gfx90a --profile arith --cases 12 --seed 1 --json";
    let outcome = Outcome::of(crate::support::command(line).current_dir(scratch.0.path())).expect(1, &[]);
    let mut changes = outcome.findings("change");
    changes.sort();
    assert_eq!(changes, ["v_lshrrev_b32 in place of v_ashrrev_i32", "v_or_b32 in place of v_xor_b32"]);
    let mut replay = Command::new(scratch.0.path().join(&outcome.findings("path")[0]).join("replay.sh"));
    Outcome::of(replay.current_dir("/").env("WAVECHECK", env!("CARGO_BIN_EXE_wavecheck")))
        .expect(1, &["wrong-code"]);
}

#[test]
fn the_library_takes_a_baseline() {
    let refuser = || wavecheck::Compiler::from_fn(|_| panic!("no"));
    let check = |baseline| wavecheck::check(b"any bytes", &refuser().against(baseline).unwrap());
    assert!(check(wavecheck::Compiler::embedded()).is_err());
    assert_eq!(check(refuser()).unwrap(), wavecheck::Verdict::Clean);
}
