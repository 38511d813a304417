//! Bad usage and unreadable input exit 2 and name their cause. Untidy input changes nothing.

use std::fs;

use crate::support::{Outcome, command, wavecheck};
use crate::{SDWA_BUG, Scratch};

#[test]
fn a_missing_compiler_is_named() {
    wavecheck(&format!("check {SDWA_BUG} --compiler no-such-llc"))
        .expect(2, &["cannot run the compiler `no-such-llc`"]);
    wavecheck("fuzz --cases 1 --compiler no-such-llc").expect(2, &["no-such-llc"]);
    let mut check = command(&format!("check {SDWA_BUG} --compiler llvm"));
    Outcome::of(check.env("WAVECHECK_LIBLLVM", "no-such-library.so"))
        .expect(2, &["no libLLVM", "no-such-library.so"]);
}

#[test]
fn an_unknown_or_missing_target_is_named() {
    wavecheck(&format!("check {SDWA_BUG} -mcpu=gxf942")).expect(2, &["unknown target `gxf942`", "gfx942"]);
    wavecheck("fuzz --mcpu gfx803").expect(2, &["unknown target `gfx803`"]);
    let scratch = Scratch::new();
    let file = scratch.write("bare.ll", "define amdgpu_kernel void @k() {\n  ret void\n}\n");
    wavecheck(&format!("compile {file}")).expect(2, &["no target", "--mcpu"]);
}

#[test]
fn malformed_ir_is_pointed_at() {
    let scratch = Scratch::new();
    let file = scratch.kernel("%y = add i32 %x, %nothing");
    for subcommand in ["check", "compile", "run", "reduce", "opt --passes inreg"] {
        wavecheck(&format!("{subcommand} {file}")).expect(2, &["kernel.ll:6:", "%nothing"]);
    }
    wavecheck("check no-such-file.ll").expect(2, &["cannot read no-such-file.ll"]);
}

#[test]
fn a_launch_that_does_not_suit_its_kernel_is_refused() {
    let scratch = Scratch::new();
    let launch = scratch.write("launch.json", r#"{"block": [64], "args": [null, null, null]}"#);
    wavecheck(&format!("check {SDWA_BUG} --launch {launch}")).expect(2, &["takes 2 arguments"]);
    let launch = scratch.write("launch.json", r#"{"args": [{"i32": 1}]}"#);
    wavecheck(&format!("check {SDWA_BUG} --launch {launch}")).expect(2, &["argument 0"]);
    let launch = scratch.write("launch.json", r#"{"kernel": "other", "block": [64]}"#);
    wavecheck(&format!("run {SDWA_BUG} --launch {launch}")).expect(2, &["no function `other`"]);
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let scratch = Scratch::new();
    let clean = fs::read_to_string(SDWA_BUG).unwrap();
    let windows = format!("\u{feff}; café\r\n{}", clean.replace('\n', "\r\n").replace("  ", "\t"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = [b"; caf\xe9\n", clean.as_bytes()].concat();
    let expected = wavecheck(&format!("compile {SDWA_BUG}")).expect(0, &["s_endpgm"]).stdout;
    for bytes in [windows.into_bytes(), utf16, latin1, clean.replace('\n', "\r").into_bytes()] {
        assert_eq!(wavecheck(&format!("compile {}", scratch.write("saved.ll", bytes))).stdout, expected);
    }
}
