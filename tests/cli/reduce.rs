//! `reduce`.

use std::fs;

use crate::support::wavecheck;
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
