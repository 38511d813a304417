//! `check` and `diff`: each way in which a compiler can fail, and the ways in which it is excused.

use wavecheck_testkit::has_tools;

use crate::support::wavecheck;
use crate::{SDWA_BUG, Scratch, has_libllvm};

#[test]
fn wrong_code_names_buffer_lane_bits_and_line() {
    if has_libllvm() {
        let texts = [
            "wrong-code: llvm on gfx90a",
            "buffer 1",
            "expected 0x",
            "actual 0x",
            "stored by line",
            "lane",
            "_sdwa",
        ];
        wavecheck(&format!("check {SDWA_BUG} --compiler llvm")).expect(1, &texts);
    }
}

#[test]
fn expect_exits_0_only_on_its_finding() {
    if has_tools(&["llc-22"]) {
        for (compiler, key, status) in
            [("llc-22", "wrong-code", 0), ("llc-22", "crash", 1), ("embedded", "wrong-code", 1)]
        {
            wavecheck(&format!("check {SDWA_BUG} --compiler {compiler} --expect {key}"))
                .expect(status, &[compiler]);
        }
    }
    wavecheck("check no-such-file.ll --expect crash").expect(1, &["cannot read"]);
}

#[test]
fn a_crash_or_a_hang_outranks_undefined_behaviour() {
    let scratch = Scratch::new();
    let file = scratch.kernel("%y = udiv i32 %x, 0");
    wavecheck(&format!("check {file}")).expect(125, &["undefined behaviour", "line 6"]);
    for (commands, key) in [("kill -SEGV $$", "crash: SIGSEGV"), ("sleep 600", "hang")] {
        let compiler = scratch.fake_compiler(commands);
        let outcome =
            wavecheck(&format!("check {file} --compiler {compiler} --timeout 2s --json")).expect(1, &[]);
        assert_eq!(outcome.findings("key"), [key]);
    }
}

#[test]
fn code_may_branch_on_an_operand_that_the_ir_leaves_open() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    for (ty, operation) in [
        (
            "i32",
            "%z = atomicrmw nand ptr addrspace(1) %from, i32 %open monotonic
             %y = atomicrmw nand ptr addrspace(1) %from, i32 1 monotonic",
        ),
        (
            "i64",
            "%odd = or i32 %x, 1
             %divisor = zext i32 %odd to i64
             %quotient = udiv i64 %open, %divisor
             %y = trunc i64 %quotient to i32",
        ),
        ("i128", "%f = uitofp i128 %open to float\n%y = bitcast float %f to i32"),
        ("float", "%f = frem float %open, 3.0\n%y = bitcast float %f to i32"),
        ("i32", "%v = load <32 x i32>, ptr addrspace(1) %in\n%y = extractelement <32 x i32> %v, i32 %open"),
    ] {
        let file = scratch.kernel(&format!("%open = call {ty} asm sideeffect \"\", \"=v\"()\n{operation}"));
        wavecheck(&format!("check {file} --compiler llc-22")).expect(125, &["the IR leaves open"]);
    }
}

#[test]
fn a_loop_on_undefined_bits_counts_only_if_the_ir_defines_them() {
    let scratch = Scratch::new();
    let check = |initialise: &str, flags: &str| {
        let file = scratch.kernel(&format!(
            "%word = getelementptr i32, ptr addrspace(3) @lds, i32 %id
             {initialise}
             %y = atomicrmw nand ptr addrspace(3) %word, i32 %x monotonic"
        ));
        let lds = "@lds = internal addrspace(3) global [1024 x i32] poison\n";
        scratch.write("kernel.ll", scratch.read("kernel.ll") + lds);
        wavecheck(&format!("check {file} {flags}"))
    };
    let store = "store i32 %id, ptr addrspace(3) %word";
    check(store, "").expect(0, &["clean"]);
    check("", "").expect(125, &["the IR leaves open"]);
    let without_store = wavecheck(&format!("compile {}", scratch.path("kernel.ll"))).expect(0, &[]).stdout;
    check(store, &format!("--asm {}", scratch.write("wrong.s", without_store))).expect(1, &["liveness"]);
}

#[test]
fn ir_that_we_cannot_read_still_reaches_a_compiler() {
    let scratch = Scratch::new();
    let file = scratch.kernel("%y = newfangled i32 %x");
    wavecheck(&format!("check {file} --compiler {}", scratch.fake_compiler("kill -ABRT $$")))
        .expect(1, &["crash"]);
    if has_tools(&["llc-22"]) {
        wavecheck(&format!("check {file} --compiler llc-22")).expect(2, &["kernel.ll:6:"]);
    }
}

#[test]
fn a_refusal_counts_only_if_the_program_fits() {
    let scratch = Scratch::new();
    let refuser = scratch.fake_compiler("echo 'error: ran out of registers' >&2; exit 1");
    let fits = scratch.kernel("%y = call i32 asm \"\", \"=v,0\"(i32 %x)");
    wavecheck(&format!("check {fits} --compiler {refuser}"))
        .expect(1, &["key: rejected: ran out of registers"]);

    let wide = "<32 x i32>";
    let results = format!("{{{wide}, {wide}, {wide}}}");
    let too_many = scratch.kernel(&format!(
        "%all = call {results} asm sideeffect \"\", \"=v,=v,=v\"()
         %one = extractvalue {results} %all, 2
         %y = extractelement {wide} %one, i32 1"
    ));
    wavecheck(&format!("check {too_many} --compiler {refuser}")).expect(125, &["has no legal place"]);
}

#[test]
fn what_a_version_does_not_know_is_inconclusive() {
    if has_tools(&["llc-19", "llc-22"]) {
        wavecheck(&format!("check {SDWA_BUG} --compiler llc-19 --mcpu gfx950"))
            .expect(125, &["not a recognized processor"]);
        let scratch = Scratch::new();
        let file = scratch.kernel("%y = call i32 @llvm.amdgcn.future(i32 %x)");
        scratch.write("kernel.ll", scratch.read("kernel.ll") + "declare i32 @llvm.amdgcn.future(i32)\n");
        wavecheck(&format!("check {file} --compiler llc-22"))
            .expect(125, &["does not know llvm.amdgcn.future"]);
    }
}

#[test]
fn a_mistake_in_the_programs_own_asm_is_not_the_compilers() {
    if has_tools(&["llc-22"]) {
        let scratch = Scratch::new();
        let file = scratch.kernel("%y = call i32 asm \"s_not_b32 $0, $1\", \"=v,v\"(i32 %x)");
        wavecheck(&format!("check {file} --compiler llc-22")).expect(125, &["inline asm does not assemble"]);
    }
}

#[test]
fn assembly_from_elsewhere_is_held_to_the_ir() {
    let scratch = Scratch::new();
    let file = scratch.kernel("%y = xor i32 %x, 4660");
    let right = wavecheck(&format!("compile {file}")).expect(0, &["0x1234"]).stdout;
    wavecheck(&format!("check {file} --asm {}", scratch.write("right.s", &right))).expect(0, &["clean"]);
    let without_waits: String =
        right.lines().filter(|line| !line.contains("vmcnt")).flat_map(|line| [line, "\n"]).collect();
    for (assembly, kind) in [(right.replace("0x1234", "0x1235"), "wrong-code"), (without_waits, "sync")] {
        let outcome = wavecheck(&format!("check {file} --json --asm {}", scratch.write("wrong.s", assembly)));
        assert_eq!(outcome.expect(1, &[]).findings("kind"), [kind]);
    }
}

#[test]
fn a_pin_must_be_where_it_is_said_to_be() {
    let scratch = Scratch::new();
    let file = scratch.kernel("%y = call i32 @llvm.amdgcn.pin.vgpr.i32(i32 %x, i32 40)");
    let right = wavecheck(&format!("compile {file} --remarks"))
        .expect(0, &["1 honoured", "wavecheck.pin 0 v40"])
        .stdout;
    wavecheck(&format!("check {file} --asm {}", scratch.write("right.s", &right))).expect(0, &["clean"]);
    let wrong = scratch.write("wrong.s", right.replace("wavecheck.pin 0 v40", "wavecheck.pin 0 v0"));
    assert_eq!(wavecheck(&format!("check {file} --asm {wrong} --json")).findings("kind"), ["pin"]);
}

#[test]
fn different_text_is_clean_and_different_behaviour_is_not() {
    if has_tools(&["llc-22"]) {
        let scratch = Scratch::new();
        let file = scratch.kernel("%y = mul i32 %x, %x");
        let texts = [
            "The results agree",
            "instructions",
            "--- llc-22",
            "+++ llc-22 -O0",
            "+  s_load_dwordx2 s[x2], s[x2], 8",
        ];
        wavecheck(&format!("diff {file} --compiler llc-22 --compiler 'llc-22 -O0'")).expect(0, &texts);
        wavecheck(&format!("diff {file} --compiler llc-22 --compiler llc-22"))
            .expect(0, &["The code is the same"]);
        wavecheck(&format!("diff {SDWA_BUG} --compiler llc-22 --compiler embedded"))
            .expect(1, &["The results differ"]);
        wavecheck(&format!("diff {SDWA_BUG} --compiler llc-22 --compiler 'llc-22 -O3'"))
            .expect(0, &["wrong-code"]);
    }
}

#[test]
fn the_exit_statuses_lead_git_bisect_to_the_commit_at_fault() {
    if !wavecheck_testkit::has_tools(&["git"]) {
        return;
    }
    let scratch = Scratch::new();
    let (own, kernel) = (
        crate::support::word(env!("CARGO_BIN_EXE_wavecheck").as_ref()),
        scratch.kernel("%y = add i32 %x, 1"),
    );
    // Each commit holds a compiler: one that works, one that cannot start, or a faulty one.
    let script = format!(
        "cd {} && git init -q . && export GIT_AUTHOR_NAME=test GIT_COMMITTER_NAME=test EMAIL=test@example.com
         number=0
         printf '#!/bin/sh\\nexit 127' > broken && chmod +x broken
         for compiler in embedded ./missing ./broken embedded embedded:dropped-wait embedded:dropped-wait ./broken; do
           echo $compiler > compiler && git add compiler && git commit -q --allow-empty -m \"commit $number\"
           number=$((number + 1))
         done
         git bisect start HEAD HEAD~6 && git bisect run sh -c '\"$0\" check \"$1\" --compiler $(cat compiler)' {own} {kernel}
         git log -1 --format=%s refs/bisect/bad",
        scratch.path("")
    );
    let outcome = crate::support::Outcome::of(std::process::Command::new("sh").args(["-c", &script]));
    assert!(outcome.stdout.ends_with("commit 4\n"), "{outcome:#?}");
}

#[test]
fn a_refusal_that_the_program_or_our_pins_brought_about_is_excused() {
    let scratch = Scratch::new();
    let refusing = |pattern: &str, message: &str| {
        scratch.fake_compiler(&format!(
            "ir=$(cat); case $ir in *'{pattern}'*) echo 'error: {message}' >&2; exit 1;; *pin.vgpr*) echo ' llvm.pin@';; esac"
        ))
    };
    for (value, status) in [("%x", 125), ("7", 1)] {
        let file = scratch.kernel(&format!("%y = call i32 asm \"\", \"=s,0\"(i32 {value})"));
        wavecheck(&format!("check {file} --compiler {}", refusing("=s,0", "illegal VGPR to SGPR copy")))
            .expect(status, &[]);
    }
    let file = scratch.kernel("%y = call i32 @llvm.amdgcn.pin.vgpr.i32(i32 %x, i32 8)");
    for (pattern, status) in [("={v8}", 125), ("%to", 1)] {
        wavecheck(&format!("check {file} --compiler {}", refusing(pattern, "ran out of registers")))
            .expect(status, &[]);
    }
}

#[test]
fn a_kernel_for_any_os_is_run() {
    if has_tools(&["llc-22"]) {
        let scratch = Scratch::new();
        let line = format!("check {} --compiler llc-22", scratch.kernel("%y = add i32 %x, 1"));
        wavecheck(&format!("{line} -mtriple=amdgcn")).expect(0, &["clean"]);
        wavecheck(&format!("{line} -mtriple=amdgcn-amd-amdpal")).expect(0, &["clean"]);
        wavecheck(&format!("check {SDWA_BUG} --compiler llc-22 -mtriple=amdgcn--"))
            .expect(1, &["wrong-code"]);
    }
}

#[test]
fn llcs_own_spellings_reach_the_compiler() {
    let scratch = Scratch::new();
    let (file, compiler) =
        (scratch.kernel("%y = add i32 %x, 1"), scratch.fake_compiler("echo \"error: $*\" >&2; exit 1"));
    let options =
        "-march=amdgcn -mcpu=gfx1100 -mattr=-wavefrontsize32,+wavefrontsize64 -O0 -verify-machineinstrs";
    let passed_on = ["-mattr=+wavefrontsize64 -O0 -global-isel -verify-machineinstrs"];
    wavecheck(&format!("check {file} --compiler {compiler} {options} -global-isel")).expect(1, &passed_on);
    wavecheck(&format!("compile {file} {options}")).expect(0, &["s_endpgm"]);
    wavecheck(&format!("check {file} --compiler {compiler} -mattr=+xnack")).expect(1, &["-mattr=+xnack"]);
}

#[test]
fn a_command_that_cannot_give_assembly_is_bad_usage() {
    if has_tools(&["llc-22", "opt-22"]) {
        let scratch = Scratch::new();
        let file = scratch.kernel("%y = add i32 %x, 1");
        for (compiler, text) in [
            ("llc-22 -filetype=obj", "binary data"),
            ("opt-22", "binary data"),
            ("llc-22 -Os", "optimization level"),
        ] {
            wavecheck(&format!("check {file} --compiler '{compiler}'")).expect(2, &[text]);
        }
    }
}

#[test]
fn assembly_is_judged_for_its_own_target_unless_an_option_says_otherwise() {
    let scratch = Scratch::new();
    let (file, assembly) = (scratch.kernel("%y = add i32 %x, 1"), scratch.path("kernel.s"));
    wavecheck(&format!("compile {file} --mcpu gfx90a -o {assembly}")).expect(0, &[]);
    assert_eq!(wavecheck(&format!("check {file} --asm {assembly}")).expect(0, &["on gfx90a"]).stderr, "");
    wavecheck(&format!("verify {assembly} --mcpu gfx942"))
        .expect(0, &["is for gfx90a, but is judged as gfx942"]);
}

#[test]
fn an_lds_array_of_no_fixed_size_needs_no_launch_file() {
    let scratch = Scratch::new();
    scratch.kernel(
        "%cell = getelementptr i32, ptr addrspace(3) @shared, i32 %id
        store volatile i32 %x, ptr addrspace(3) %cell
        %y = load volatile i32, ptr addrspace(3) %cell",
    );
    let text = scratch.read("kernel.ll") + "@shared = external addrspace(3) global [0 x i32]\n";
    let (file, assembly) = (scratch.write("kernel.ll", text), scratch.path("kernel.s"));
    wavecheck(&format!("check {file}")).expect(0, &["clean"]);
    // Assembly does not say that it wants any.
    wavecheck(&format!("compile {file} -o {assembly}")).expect(0, &[]);
    wavecheck(&format!("run {assembly}")).expect(125, &["`lds`"]);
}

#[test]
fn a_compiler_that_prints_nothing_or_breaks_the_ir_has_a_finding_and_one_that_cannot_start_has_none() {
    let scratch = Scratch::new();
    let file = scratch.kernel("%y = add i32 %x, 1");
    for (commands, status, text) in [
        ("true", 1, "the compiler prints nothing"),
        ("echo 'LLVM ERROR: Broken module found' >&2; kill -ABRT $$", 1, "leaves the IR broken"),
        ("echo 'error: input module cannot be verified' >&2; exit 1", 125, "cannot be verified"),
        ("exec ./no-such-llc", 125, "cannot start"),
    ] {
        wavecheck(&format!("check {file} --compiler {}", scratch.fake_compiler(commands)))
            .expect(status, &[text]);
    }
}
