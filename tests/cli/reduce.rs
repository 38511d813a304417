//! `reduce`.

use std::fs;
use std::path::Path;
use std::process::Command;

use wavecheck_testkit::has_tools;

use crate::support::{Outcome, wavecheck, word};
use crate::{SDWA_BUG, Scratch, has_libllvm};

fn instructions(ir: &str) -> usize {
    ir.lines().filter(|line| line.starts_with("  ")).count()
}

#[test]
fn buried_wrong_code_comes_out_no_larger_and_still_defined() {
    if !has_libllvm() {
        return;
    }
    let scratch = Scratch::new();
    let original = fs::read_to_string(SDWA_BUG).unwrap();
    let operation =
        |n: usize| format!("  %n{} = {} i32 %n{n}, {}\n", n + 1, ["mul", "xor", "add"][n % 3], 2 * n + 77);
    let noise: String = (0..150).map(operation).collect();
    let ending = format!("%n0 = mul i32 %a, %b\n{noise}  %all = xor i32 %r, %n150\n  store i32 %all,");
    let buried = scratch.write("buried.ll", original.replace("store i32 %r,", &ending));
    let reduce = |jobs| {
        wavecheck(&format!("reduce {buried} --compiler llvm --jobs {jobs}")).expect(0, &["Reduced"]).stdout
    };
    let reduced = reduce(1);
    assert_eq!(reduced, reduce(3));
    assert!(instructions(&reduced) <= instructions(&original), "{reduced}");
    let file = scratch.write("reduced.ll", reduced);
    wavecheck(&format!("check {file} --compiler llvm")).expect(1, &["wrong-code"]);
    wavecheck(&format!("check {file} --compiler embedded")).expect(0, &["clean"]);
}

#[test]
fn a_fault_that_one_thread_shows_needs_no_address_for_each() {
    let scratch = Scratch::new();
    let file = scratch.kernel("%b = trunc i32 %x to i8\n  %y = sext i8 %b to i32");
    let line = format!("reduce {file} --compiler embedded:sext-as-zext");
    let reduced = wavecheck(&line).expect(0, &["\"block\":[1,1,1]"]).stdout;
    assert!(!reduced.contains("workitem"), "{reduced}");
    let file = scratch.write("reduced.ll", reduced);
    wavecheck(&format!("check {file} --compiler embedded:sext-as-zext")).expect(1, &["wrong-code"]);
}

#[test]
fn one_thread_gets_an_input_that_only_a_few_lanes_had() {
    let scratch = Scratch::new();
    // Only the lanes whose top three bits are set give the extension a negative byte.
    let file = scratch.kernel(
        "%a = lshr i32 %x, 24\n  %b = shl i32 %a, 1\n  %c = shl i32 %a, 2\n  %d = and i32 %b, %c
         %e = and i32 %a, %d\n  %f = trunc i32 %e to i8\n  %y = sext i8 %f to i32",
    );
    let line = format!("reduce {file} --compiler embedded:sext-as-zext");
    let reduced = wavecheck(&line).expect(0, &["\"block\":[1,1,1]"]).stdout;
    assert!(instructions(&reduced) <= 5, "{reduced}");
}

#[test]
fn a_fault_in_llc_is_reproduced_without_the_passes_that_led_to_it() {
    if !has_tools(&["llc-22", "opt-22"]) {
        return;
    }
    let scratch = Scratch::new();
    // Only InstCombine sees that this counts trailing zeros, so only after it does the altered instruction appear.
    let file = scratch.kernel(
        "%less = add i32 %x, -1\n  %not = xor i32 %x, -1\n  %low = and i32 %less, %not
         %y = call i32 @llvm.ctpop.i32(i32 %low)",
    );
    let header = "; wavecheck: {\"format\":1,\"flags\":{\"llvm-passes\":\"instcombine\"}}\ndefine";
    scratch.write("kernel.ll", scratch.read("kernel.ll").replace("define", header));
    let llc = scratch.altered_llc("s/v_ffbl_b32/v_ffbh_u32/");
    let opt = Path::new(llc.trim_matches('\'')).file_name().unwrap().to_str().unwrap().replace("llc", "opt");
    scratch.script(&opt, "exec opt-22 \"$@\"");
    let reduced = wavecheck(&format!("reduce {file} --compiler {llc}")).expect(0, &["llvm.cttz"]).stdout;
    assert!(!reduced.contains("instcombine") && !reduced.contains("attributes"), "{reduced}");
}

#[test]
fn a_loop_that_has_to_stay_loses_its_counter() {
    let scratch = Scratch::new();
    let file = scratch.kernel(
        "br label %loop
         loop:
           %a = phi i32 [ 1, %0 ], [ %y, %loop ]
           %y = phi i32 [ 2, %0 ], [ %a, %loop ]
           %i = phi i32 [ 0, %0 ], [ %next, %loop ]
           %next = add i32 %i, 1
           %more = icmp ult i32 %next, 6
           br i1 %more, label %loop, label %exit
         exit:",
    );
    let line = format!("reduce {file} --compiler embedded:phi-source-overwritten");
    assert!(!wavecheck(&line).expect(0, &["phi i1"]).stdout.contains("icmp"));
}

#[test]
fn a_script_decides_what_to_keep_of_asm_operands_and_vectors() {
    let scratch = Scratch::new();
    let file = scratch.kernel(
        "%wide = insertelement <16 x i32> zeroinitializer, i32 %x, i32 9
         %both = call {i32, <16 x i32>} asm \"\", \"=&{v8},=a,v,1,~{v20},~{s7}\"(i32 %x, <16 x i32> %wide)
         %back = extractvalue {i32, <16 x i32>} %both, 1
         %y = extractelement <16 x i32> %back, i32 9",
    );
    let script = scratch.script("test.sh", "grep -q '=a.*~{s7}' \"$1\"");
    let reduced = wavecheck(&format!("reduce {file} --test {script}"))
        .expect(0, &["\"=a,~{s7}\"()", "<2 x i32>"])
        .stdout;
    assert_eq!(instructions(&reduced), 2, "{reduced}");
}

#[test]
fn an_input_that_does_not_reproduce_is_refused() {
    wavecheck(&format!("reduce {SDWA_BUG}")).expect(2, &["no finding to keep"]);
    let scratch = Scratch::new();
    wavecheck(&format!("reduce {SDWA_BUG} --test {}", scratch.script("no.sh", "false")))
        .expect(2, &["does not exit 0"]);
}

/// LLVM reads a `callbr` that may jump, and wavecheck does not.
const FOREIGN: &str = "; RUN: llc -mcpu=gfx942
define i32 @f(i32 %a) {
  %b = mul i32 %a, 77
  %c = udiv i32 %b, %a
  callbr void asm \"s_nop 0\", \"\"() to label %next []
next:
  ret i32 %c
}
";

#[test]
fn ir_that_we_cannot_parse_goes_to_llvm_reduce() {
    if !has_tools(&["llvm-reduce-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let file = scratch.write("foreign.ll", FOREIGN);
    let script = scratch.script("test.sh", "grep -q udiv \"$1\"");
    let compiler = scratch.fake_compiler("! grep -q udiv || kill -SEGV $$");
    for test in [format!("--test {script}"), format!("--compiler {compiler}")] {
        let reduced = wavecheck(&format!("reduce {file} {test}")).expect(0, &["llvm-reduce", "udiv"]).stdout;
        assert!(!reduced.contains("mul"), "{reduced}");
    }
}

#[test]
fn llvm_reduce_keeps_the_flags_in_a_files_header() {
    if !has_tools(&["llvm-reduce-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let header = "; wavecheck: {\"flags\": {\"global-isel\": true}}\n";
    let file = scratch.write("foreign.ll", format!("{header}{FOREIGN}"));
    let compiler = scratch.fake_compiler("case $* in *-global-isel*) ! grep -q udiv || kill -SEGV $$; esac");
    let reduced = wavecheck(&format!("reduce {file} --compiler {compiler}")).expect(0, &["udiv"]).stdout;
    assert!(reduced.contains("global-isel") && !reduced.contains("mul"), "{reduced}");
}

#[test]
fn an_artifact_becomes_a_finding_whose_folder_reduces_again() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.0.path().join("asm")).unwrap();
    let bytes = Vec::from_iter((0..160u8).map(|byte| byte.wrapping_mul(89)));
    let artifact = scratch.write(&format!("asm/crash-{}", "5a".repeat(20)), bytes);
    wavecheck(&format!("generate --artifact {artifact}")).expect(0, &[" asm "]);
    let line =
        format!("reduce {artifact} --compiler embedded:dropped-scalar-wait --out {}", scratch.path("out"));
    wavecheck(&line).expect(0, &["sync: "]);
    let folder = fs::read_dir(scratch.0.path().join("out/findings")).unwrap().next().unwrap().unwrap().path();
    wavecheck(&format!("reduce {}", word(&folder))).expect(0, &["Reduced"]);

    let record = fs::read_to_string(folder.join("finding.json")).unwrap();
    fs::write(folder.join("finding.json"), record.replace("embedded:dropped-scalar-wait", "llvm-reduce"))
        .unwrap();
    wavecheck(&format!("reduce {}", word(&folder))).expect(2, &["give that as --compiler"]);
}

#[test]
fn check_serves_as_the_test_of_llvm_reduce() {
    if !has_tools(&["llvm-reduce-22", "llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let file = scratch.kernel("%u = mul i32 %x, 77\n  %y = udiv i32 %u, %id");
    let compiler = scratch.fake_compiler("! grep -q udiv || kill -SEGV $$");
    let check = format!(
        "{} check --mcpu gfx942 --compiler {compiler}",
        word(env!("CARGO_BIN_EXE_wavecheck").as_ref())
    );
    let script = scratch.script("test.sh", &format!("exec {check} --expect 'crash: SIGSEGV' \"$1\""));
    let line = format!(
        "llvm-reduce-22 --delta-passes=instructions --test {script} {file} -o {}",
        scratch.path("small.ll")
    );
    assert_eq!(Outcome::of(Command::new("sh").args(["-c", &line])).status, 0);
    assert_eq!(instructions(&scratch.read("small.ll")), 2, "{}", scratch.read("small.ll"));
}

#[test]
fn of_two_faults_the_one_that_was_reported_is_kept() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let llc = scratch.altered_llc("s/v_ffbh_u32/v_ffbl_b32/; s/v_bfrev_b32/v_not_b32/");
    let operations = "%zeros = call i32 @llvm.ctlz.i32(i32 %x, i1 false)\n%reversed = call i32 @llvm.bitreverse.i32(i32 %x)";
    // The first buffer's wrong value is the one that is reported.
    for ([first, second], kept, lost) in
        [(["zeros", "reversed"], "ctlz", "bitreverse"), (["reversed", "zeros"], "bitreverse", "ctlz")]
    {
        let body =
            format!("{operations}\nstore i32 %{first}, ptr addrspace(1) %from\n%y = freeze i32 %{second}");
        let reduced =
            wavecheck(&format!("reduce {} --compiler {llc}", scratch.kernel(&body))).expect(0, &[kept]);
        assert!(!reduced.stdout.contains(lost), "{}", reduced.stdout);
    }
}

#[test]
fn a_reduction_does_not_slide_to_a_fault_that_its_own_edits_bring_about() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    // Without its last step the program has a plain `v_min`, which this compiler gets wrong too.
    let llc = scratch.altered_llc("s/v_med3_u32/v_max3_u32/; s/v_min_u32/v_max_u32/");
    let file = scratch.kernel(
        "%low = call i32 @llvm.umax.i32(i32 %x, i32 12)\n  %y = call i32 @llvm.umin.i32(i32 %low, i32 40)",
    );
    wavecheck(&format!("reduce {file} --compiler {llc}"))
        .expect(0, &["call i32 @llvm.umax", "call i32 @llvm.umin"]);
}

/// LLVM 19 cannot pass a uniform value that is in a VGPR. Later versions can, but not a divergent one.
#[test]
fn a_uniform_inreg_argument_stays_uniform() {
    if !has_tools(&["llc-19", "llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let file = scratch.write(
        "inreg.ll",
        "; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
define i32 @mix(i32 inreg %salt, i32 %lane) noinline {
  %mixed = add i32 %lane, %salt
  ret i32 %mixed
}
define amdgpu_kernel void @k(ptr addrspace(1) %out, float %scale) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %in.vgpr = fptoui float %scale to i32
  %mixed = call i32 @mix(i32 inreg %in.vgpr, i32 %lane)
  %slot = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %mixed, ptr addrspace(1) %slot
  ret void
}",
    );
    let reduced = wavecheck(&format!("reduce {file} --compiler llc-19"));
    reduced.expect(0, &["inreg", "fptoui"]);
}

#[test]
fn candidates_share_the_calls_of_an_llc() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let llc = scratch.script("llc", &format!("echo >> {}; exec llc-22 \"$@\"", scratch.path("calls")));
    let noise = (0..200).map(|n| format!("  %n{} = mul i32 %n{n}, %n{}\n", n + 1, n / 2));
    let ending = format!(
        "%n0 = xor i32 %a, %b\n{}  %all = xor i32 %r, %n200\n  store i32 %all,",
        String::from_iter(noise)
    );
    let buried =
        scratch.write("buried.ll", fs::read_to_string(SDWA_BUG).unwrap().replace("store i32 %r,", &ending));
    wavecheck(&format!("reduce {buried} --compiler {llc} --jobs 1")).expect(0, &["ashr i16"]);
    let calls = scratch.read("calls").len();
    assert!(calls < 50, "{calls}");
}

#[test]
fn a_draft_gives_the_input_the_whole_values_and_the_pass() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let draft = |arguments: &str| {
        let out = Scratch::new();
        wavecheck(&format!("reduce {arguments} --out {}", out.path("out"))).expect(0, &[]);
        let folder = fs::read_dir(out.0.path().join("out/findings")).unwrap().next().unwrap().unwrap();
        fs::read_to_string(folder.path().join("issue.md")).unwrap()
    };
    let sdwa = draft(&format!("{SDWA_BUG} --compiler llc-22"));
    assert!(sdwa.starts_with("# [AMDGPU] Wrong code for SDWA after si-peephole-sdwa on gfx90a\n"), "{sdwa}");
    for part in
        ["What the failing lane loads", "stops before si-peephole-sdwa", "`sdwa-i16-ashr-sign-leak` in"]
    {
        assert!(sdwa.contains(part), "{sdwa}");
    }

    let wide = "; RUN: llc -mcpu=gfx942
define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %a, i64 %b) {
  %sum = add i64 %a, %b
  store i64 %sum, ptr addrspace(1) %out
  ret void
}";
    let llc = scratch.altered_llc("s/s_addc_u32/s_add_u32/");
    let carry = draft(&format!("{} --compiler {llc}", scratch.write("wide.ll", wide)));
    let number = |start: &str| {
        let digits = carry.lines().find_map(|line| line.strip_prefix(start)).expect(&carry);
        u64::from_str_radix(digits, 16).unwrap()
    };
    assert_eq!(number("right: 0x").wrapping_sub(number("wrong: 0x")), 1 << 32, "{carry}");
    assert!(carry.contains("argument 1: 0x"), "{carry}");

    let function = draft("reports/llvm/fract-of-infinity/reduced.ll --compiler llc-22");
    assert!(function.contains("f800000 in lane "), "{function}");
    let wait = draft("reports/llvm/release-skips-writeback-wait/reduced.ll --compiler llc-22");
    assert!(wait.contains("on gfx942: a release must complete buffer_wbl2 before global_store"), "{wait}");
}
