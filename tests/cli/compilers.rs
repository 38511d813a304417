//! The kinds of LLVM that `--compiler` takes, and the reports of a developer's build.

use wavecheck_testkit::{has_tools, libllvm_23};

use crate::support::wavecheck;
use crate::{SDWA_BUG, Scratch};

#[test]
fn clang_is_a_compiler() {
    let scratch = Scratch::new();
    let file = scratch.kernel("%y = mul i32 %x, 3");
    for clang in ["clang-22", "clang-23"].into_iter().filter(|clang| has_tools(&[clang])) {
        wavecheck(&format!("check {file} --compiler {clang} --compiler '{clang} -O0'")).expect(0, &["clean"]);
        wavecheck(&format!("check {file} --compiler {clang} --mcpu gfx1100 --mattr +wavefrontsize64"))
            .expect(0, &["wave64"]);
    }
    if has_tools(&["clang-22", "llc-22"]) {
        wavecheck(&format!("check {SDWA_BUG} --compiler clang-22")).expect(1, &["wrong-code"]);
        wavecheck(&format!("diff {SDWA_BUG} --compiler clang-22 --compiler llc-22")).expect(0, &[]);
    }
}

#[test]
fn a_library_is_named_by_its_path() {
    let Some(library) = libllvm_23().filter(|_| crate::has_libllvm()) else { return };
    let scratch = Scratch::new();
    let file = scratch.kernel("%y = mul i32 %x, 3");
    for cpu in ["gfx90a", "gfx950", "gfx1100", "gfx1201", "gfx1250"] {
        wavecheck(&format!("check {file} --mcpu {cpu} --compiler {library} --baseline llvm")).expect(0, &[]);
    }
    wavecheck(&format!("check {file} --compiler llvm --baseline {library}")).expect(0, &["clean"]);
    wavecheck(&format!("check {file} --compiler {library} --passes instcombine")).expect(0, &["clean"]);
    // A campaign may well find a fault of LLVM's.
    let campaign =
        format!("--profile cfg --mcpu gfx942 --cases 4 --seed 1 -j1 --out {}", scratch.path("out"));
    let outcome = wavecheck(&format!("fuzz --compiler {library} {campaign} --json"));
    assert_eq!((&outcome.json()["cases"], &outcome.json()["inconclusive"]), (&4.into(), &0.into()));
}

#[test]
fn a_file_that_is_no_library_is_never_clean() {
    let scratch = Scratch::new();
    let (file, library) = (scratch.kernel("%y = mul i32 %x, 3"), scratch.write("libLLVM.so", "text"));
    let outcome = wavecheck(&format!("check {file} --compiler {library}"));
    assert!([2, 125].contains(&outcome.status), "{outcome:#?}");
    assert!((outcome.stdout + &outcome.stderr).contains("libLLVM.so"));
}

#[test]
fn a_failed_check_is_a_crash_whose_key_does_not_vary() {
    let reports = [
        ("llc: /home/$$/Fold.cpp:$$: void f(): Assertion \\`isReg()' failed.", "kill -ABRT $$", "isReg()"),
        (
            "==$$==ERROR: AddressSanitizer: heap-use-after-free on address 0x$$\n #0 0x$$ in llvm::Fold::run() /$$/F.cpp:3",
            "exit 1",
            "heap-use-after-free in llvm::Fold::run",
        ),
        // This sanitizer lets the compiler go on, and succeed.
        (
            "/$$/Fold.cpp:9:5: runtime error: shift exponent $$ is too large",
            "echo s_endpgm",
            "shift exponent",
        ),
    ];
    let scratch = Scratch::new();
    let file = scratch.kernel("%y = mul i32 %x, 3");
    for (report, ending, words) in reports {
        let compiler = scratch.fake_compiler(&format!("echo \"{report}\" >&2; {ending}"));
        let keys = [(); 2].map(|()| {
            wavecheck(&format!("check {file} --compiler {compiler} --json")).expect(1, &[]).findings("key")
        });
        assert!(
            keys[0] == keys[1] && keys[0][0].starts_with("crash") && keys[0][0].contains(words),
            "{keys:?}"
        );
    }
}

#[test]
fn cases_for_llvm_23s_smallest_target_use_only_what_it_has() {
    let Some(library) = libllvm_23() else { return };
    let scratch = Scratch::new();
    let options = "--mcpu gfx12-5-generic --profile matrix --cases 24 --seed 1 --json";
    let messages = wavecheck(&format!("fuzz --compiler {library} {options} --out {}", scratch.path("out")))
        .findings("message");
    assert!(!messages.iter().any(|it| it.contains("not supported on this GPU")), "{messages:?}");
}

#[test]
fn what_follows_a_failure_is_not_taken_for_it() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    // The machine verifier objects to what is left of a function that does not fit.
    let too_large = scratch.kernel(
        "%all = call { <32 x i32>, <32 x i32>, <32 x i32> } asm sideeffect \"\", \"=v,=v,=v\"()\n  %y = add i32 %x, 1",
    );
    wavecheck(&format!("check {too_large} --compiler llc-22 -verify-machineinstrs"))
        .expect(125, &["more registers"]);
    // For PAL, LLVM cannot assemble an asm's body by itself.
    let shader = scratch.write(
        "shader.ll",
        "; RUN: llc -mtriple=amdgcn--amdpal -mcpu=gfx1030
         define amdgpu_cs float @k() {
           %x = load volatile i32, ptr addrspace(1) null
           %y = call float asm \"s_mul_i32 $0, $1, $2\", \"=s,s,s\"(i32 %x, i32 3)
           ret float %y
         }",
    );
    wavecheck(&format!("check {shader} --compiler llc-22"))
        .expect(1, &["the assembler refuses inline asm's operands"]);
}

#[test]
fn a_library_does_not_select_for_one_processor_by_the_rules_of_the_last() {
    let Some(library) = libllvm_23() else { return };
    // Only the first has an instruction for this product.
    let ir = "; RUN: llc -mcpu=gfx1250 -global-isel
        ; RUN: llc -mcpu=gfx1200 -global-isel
        define i64 @f(i64 %a, i64 %b) {\n %r = mul i64 %a, %b\n ret i64 %r\n}";
    let scratch = Scratch::new();
    wavecheck(&format!("check {} --compiler {library} --jobs 1", scratch.write("k.ll", ir)))
        .expect(0, &["2 clean"]);
}

#[test]
fn a_library_gives_its_features_to_a_function_whose_own_are_empty() {
    if !crate::has_libllvm() {
        return;
    }
    let scratch = Scratch::new();
    scratch.kernel("%odd = trunc i32 %x to i1\n  %y = select i1 %odd, i32 %id, i32 7");
    let file =
        scratch.write("k.ll", scratch.read("kernel.ll").replace("%out) {", "%out) \"target-features\" {"));
    wavecheck(&format!("check {file} --compiler llvm --mcpu gfx1030 --mattr +wavefrontsize64"))
        .expect(0, &["clean"]);
}

#[test]
fn what_the_program_itself_asks_for_or_makes_poison_is_no_finding() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let poison = scratch.kernel(
        "%none = insertelement <2 x i32> zeroinitializer, i32 1, i32 2
         %z = call i32 asm sideeffect \"; wavecheck.probe.1 1, early v32 $0, in v64 $1\", \"=&v,v\"(<2 x i32> %none)
         %y = add i32 %x, 1",
    );
    wavecheck(&format!("check {poison} --compiler llc-22")).expect(0, &["clean"]);
    let flag = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}\n";
    let old = scratch.write("old.ll", scratch.read("kernel.ll") + flag);
    wavecheck(&format!("check {old} --compiler llc-22 --mcpu gfx9-generic")).expect(125, &["older version"]);
}

#[test]
fn llvm_23s_objects_with_signed_dot_products_are_read() {
    let Some(library) = libllvm_23() else { return };
    let scratch = Scratch::new();
    let file = scratch.kernel(
        "%z = call i32 @llvm.amdgcn.sudot4(i1 true, i32 %x, i1 true, i32 %x, i32 %id, i1 true)
  %y = call i32 @llvm.amdgcn.sudot8(i1 true, i32 %x, i1 true, i32 %z, i32 %id, i1 false)",
    );
    wavecheck(&format!("check {file} --compiler {library} --mcpu gfx1100")).expect(0, &["clean"]);
}

#[test]
fn clang_tells_a_refusal_from_a_crash_as_llc_does() {
    if !has_tools(&["clang-23"]) {
        return;
    }
    for (fault, kind) in
        [("gisel-untyped-scalars-not-selected", "rejected"), ("fptoui-bf16-to-i1-not-selected", "crash")]
    {
        let outcome = wavecheck(&format!("check reports/llvm/{fault}/reduced.ll --compiler clang-23 --json"));
        assert_eq!(outcome.findings("kind"), [kind]);
    }
}
