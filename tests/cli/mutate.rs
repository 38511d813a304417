//! Campaigns that start from the user's files.

use std::fs;
use std::path::Path;

use wavecheck_testkit::has_tools;

use crate::Scratch;
use crate::fuzz::essence;
use crate::support::{Outcome, wavecheck, word};

/// A test whose own code never has `v_sad_hi_u8`.
const TEST: &str = "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s | FileCheck %s
; CHECK: v_sad_u8
define i32 @f(i32 %a, i32 %b, i32 %c) {
  %r = call i32 @llvm.amdgcn.sad.u8(i32 %a, i32 %b, i32 %c)
  ret i32 %r
}
";

fn mutate(scratch: &Scratch, out: &str, options: &str) -> Outcome {
    wavecheck(&format!("fuzz --json --seed 1 --mcpu gfx900 --out {} {options}", scratch.path(out)))
}

#[test]
fn a_fault_beside_a_test_is_found_and_replays_without_the_test() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let (file, faulty) = (scratch.write("sad.ll", TEST), scratch.altered_llc("s/v_sad_hi_u8/v_sad_u8/"));
    wavecheck(&format!("check {file} --compiler {faulty}")).expect(0, &[]);
    let options = format!("--compiler {faulty} --baseline llc-22 --mutate {file} --cases 16");
    let paths = mutate(&scratch, "out", &options).expect(1, &[]).findings("path");
    fs::remove_file(scratch.0.path().join("sad.ll")).unwrap();
    let read = |name| fs::read_to_string(Path::new(&paths[0]).join(name)).unwrap();
    assert!(
        read("original.ll").contains("source_filename = \"sad.ll\"")
            && read("reduced.ll").contains("sad.hi.u8")
    );
    for name in ["original.ll", "reduced.ll"] {
        wavecheck(&format!("check {} --compiler {faulty}", word(&Path::new(&paths[0]).join(name))))
            .expect(1, &[]);
    }
}

#[test]
fn the_same_seed_and_files_give_the_same_campaign_however_they_were_saved() {
    let scratch = Scratch::new();
    let saved = [TEST.to_owned(), format!("\u{feff}{}", TEST.replace('\n', "\r\n"))];
    let [first, second] = [0, 1].map(|index| {
        let folder = format!("tests-{index}");
        fs::create_dir(scratch.0.path().join(&folder)).unwrap();
        scratch.write(&format!("{folder}/sad.ll"), &saved[index]);
        let options =
            format!("--compiler embedded --mutate {} --cases 30 --jobs {}", scratch.path(&folder), index + 1);
        essence(&mutate(&scratch, &format!("out-{index}"), &options).expect(0, &[]))
    });
    assert_eq!(first, second);
    let count = |name: &str| first["mutants"][name].as_u64().unwrap();
    assert!(
        count("judged") > 50 && count("judged") <= count("kept") && count("kept") <= count("made"),
        "{first}"
    );
}

#[test]
fn files_that_cannot_be_used_are_named() {
    let scratch = Scratch::new();
    let bad = scratch.write("bad.ll", "define void @f() {\n  ret i32 %x\n}\n");
    let run = |path: &str| mutate(&scratch, "out", &format!("--compiler embedded --cases 2 --mutate {path}"));
    run(&bad).expect(2, &["bad.ll:2"]);
    run(&scratch.path("missing.ll")).expect(2, &["missing.ll"]);
    run(&scratch.path("")).expect(2, &["Not mutating 1 of 1 files", "no IR that it can use"]);
    scratch.write("good.ll", TEST);
    run(&scratch.path("")).expect(0, &["Not mutating 1 of 2 files", "bad.ll:2"]);
}

#[test]
fn a_campaign_whose_mutants_never_run_does_not_pass() {
    let scratch = Scratch::new();
    let file = scratch
        .write("call.ll", "declare i32 @g()\ndefine i32 @f() {\n  %x = call i32 @g()\n  ret i32 %x\n}\n");
    mutate(&scratch, "out", &format!("--compiler embedded --cases 3 --mutate {file}"))
        .expect(125, &["no-mutant"]);
}

#[test]
fn what_a_file_itself_gets_wrong_is_no_finding_in_its_mutants() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    // The asm leaves no gap before the read of its AGPR, and this target's atomic cannot return a value.
    let text = "; RUN: llc -mcpu=gfx908 < %s
define void @hasty(ptr addrspace(1) %out) {
  %one = call i32 asm \"v_accvgpr_write_b32 $0, 1\", \"=a\"()
  store i32 %one, ptr addrspace(1) %out
  ret void
}
define void @adds(ptr addrspace(8) inreg %cells, ptr addrspace(1) %out, float %x) {
  %old = call float @llvm.amdgcn.raw.ptr.buffer.atomic.fadd.f32(float 1.0, ptr addrspace(8) %cells, i32 0, i32 0, i32 0)
  %twice = fadd float %x, %x
  store float %twice, ptr addrspace(1) %out
  ret void
}";
    let scratch = Scratch::new();
    let file = scratch.write("own.ll", text);
    wavecheck(&format!("check {file} --compiler llc-22")).expect(1, &["the user's to fix"]);
    let options = format!("--compiler llc-22 --mcpu gfx908 --profile arith --mutate {file} --cases 16");
    let causes = mutate(&scratch, "out", &options).findings("message");
    assert!(!causes.iter().any(|it| it.contains("the user's") || it.contains("ATOMIC_FADD")), "{causes:?}");
}
