//! Each `llc` RUN line is a configuration, and none can make the compiler touch a file.

use crate::Scratch;
use crate::support::{Outcome, wavecheck};

/// Checks a kernel under these RUN lines, with a compiler that refuses it and repeats its own arguments.
fn refused(lines: &[&str], options: &str) -> Outcome {
    let scratch = Scratch::new();
    let runs = String::from_iter(lines.iter().map(|line| format!("; RUN: {line}\n")));
    let file = scratch.write("k.ll", runs + "define amdgpu_kernel void @k() {\nret void\n}\n");
    let compiler = scratch.fake_compiler("echo \"error: $*\" >&2; exit 1");
    wavecheck(&format!("check {file} --compiler {compiler} --json {options}"))
}

#[test]
fn each_line_gives_its_target_flags_and_features() {
    let lines = [
        "llc -mcpu=gfx942 -O0 -global-isel < %s | FileCheck %s",
        "llc -mcpu=gfx1100 -mattr=+real-true16 \\",
        "  -amdgpu-enable-vopd=0 %s -o - | FileCheck %s",
    ];
    let outcome = refused(&lines, "");
    assert_eq!(outcome.findings("mcpu"), ["gfx942", "gfx1100"]);
    let [first, second] = &outcome.findings("message")[..] else { panic!("{outcome:#?}") };
    assert!(first.contains("-O0 -global-isel") && !first.contains("true16"), "{first}");
    assert!(second.contains("+real-true16") && second.contains("-amdgpu-enable-vopd=0"), "{second}");
}

#[test]
fn the_command_line_wins() {
    let outcome = refused(&["llc -mcpu=gfx942 -O0 -global-isel < %s"], "-O3 --global-isel=0 --mcpu gfx90a");
    let message = &outcome.findings("message")[0];
    assert!(
        message.contains("gfx90a -O3") && !message.contains("-O0") && !message.contains("isel"),
        "{message}"
    );
}

#[test]
fn an_option_that_can_reach_a_file_is_left_out_and_named() {
    for option in [
        "-load=x.so",
        "-load-pass-plugin=x.so",
        "-pass-remarks-output=x.yaml",
        "-info-output-file=x.txt",
        "-split-dwarf-output=x.dwo",
        "-amdgpu-module-splitting-summary-output=x.txt",
        "-fs-profile-file=x.prof",
        "-o=x.s",
        "@x.txt",
    ] {
        let outcome = refused(&[&format!("llc -mcpu=gfx942 {option} < %s")], "");
        assert!(!outcome.findings("message")[0].contains("x."), "{option}");
        let json = outcome.json();
        assert!(format!("{}{}", json["reasons"], json["remarks"]).contains(option), "{option}: {json}");
    }
}

#[test]
fn a_line_for_the_new_pass_manager_which_prints_no_assembly_is_not_passed_on() {
    let outcome = refused(&["llc -mcpu=gfx942 -enable-new-pm < %s"], "");
    assert!(!outcome.findings("message")[0].contains("new-pm"));
}

#[test]
fn a_line_under_not_expects_its_failure() {
    refused(&["not llc -mcpu=gfx942 < %s"], "").expect(0, &["as its RUN line expects"]);
    refused(&["not llc -mcpu=gfx942 < %s", "llc -mcpu=gfx90a < %s"], "").expect(1, &["gfx90a"]);
}

#[test]
fn a_line_for_a_target_that_we_lack_is_inconclusive() {
    let outcome = refused(&["llc -mtriple=x86_64-- < %s", "not llc -mcpu=gfx942 < %s"], "").expect(125, &[]);
    assert_eq!(outcome.json()["functions"][0]["reasons"][0]["id"], "unsupported-target");
}

#[test]
fn a_library_does_not_pass_over_an_option_that_it_lacks() {
    if !crate::has_libllvm() {
        return;
    }
    for (option, status, words) in [
        ("-amdgpu-enable-frobnication=0", 125, "frobnication"),
        ("-enable-misched=0", 0, "clean"),
        ("-amdgpu-sched-strategy=max-ilp", 0, "clean"),
    ] {
        let scratch = Scratch::new();
        scratch.kernel("%y = add i32 %x, 1");
        let file =
            scratch.write("k.ll", scratch.read("kernel.ll").replace("gfx942", &format!("gfx942 {option}")));
        wavecheck(&format!("check {file} --compiler llvm")).expect(status, &[words]);
    }
}

/// Its `s_getpc_b64` needs a wait before the result is read, unless each caller has cleared the hazards.
#[test]
fn a_function_may_count_on_the_cull_that_its_callers_are_told_to_make() {
    if !wavecheck_testkit::has_tools(&["llc-22"]) {
        return;
    }
    let (scratch, option) = (Scratch::new(), "-amdgpu-sgpr-hazard-boundary-cull");
    let ir = "target triple = \"amdgcn-amd-amdhsa\"
        define internal i32 @inner() noinline {\n ret i32 1\n}
        define i32 @outer() {\n %x = call i32 @inner()\n %y = add i32 %x, 1\n ret i32 %y\n}";
    let file = scratch.write("k.ll", ir);
    wavecheck(&format!("check {file} --mcpu gfx1201 --compiler 'llc-22 {option}'")).expect(0, &["clean"]);
    let culled = wavecheck_testkit::pipe("llc-22", &["-mcpu=gfx1201", option], ir).unwrap();
    wavecheck(&format!("check {file} --asm {}", scratch.write("k.s", culled))).expect(1, &["s_wait_alu"]);
}

#[test]
fn a_long_branch_skips_a_probe_that_ends_the_block_before_its_target() {
    if !wavecheck_testkit::has_tools(&["llc-22"]) {
        return;
    }
    let ir = r#"; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -amdgpu-s-branch-bits=4
        define amdgpu_kernel void @k(i32 %x) {
          %skips = icmp ugt i32 %x, 8
          br i1 %skips, label %end, label %far
        far:
          call void asm sideeffect "v_nop\0Av_nop\0Av_nop\0Av_nop", ""()
          call void asm sideeffect "; use $0", "v"(i32 %x)
          br label %end
        end:
          ret void
        }"#;
    let scratch = Scratch::new();
    wavecheck(&format!("check {} --compiler llc-22", scratch.write("k.ll", ir))).expect(0, &["clean"]);
}
