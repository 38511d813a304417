//! `run`, `verify`, `compile` and `generate`.

use crate::Scratch;
use crate::support::wavecheck;

fn dwords(values: impl Iterator<Item = u32>) -> Vec<u8> {
    values.flat_map(u32::to_le_bytes).collect()
}

#[test]
fn ir_and_assembly_are_compared_with_the_launch_file() {
    let scratch = Scratch::new();
    let ir = scratch.kernel("%y = mul i32 %x, 3");
    let assembly = scratch.path("kernel.s");
    wavecheck(&format!("compile {ir} -o {assembly}")).expect(0, &[]);
    scratch.write("x.bin", dwords(0..64));
    let launch = scratch.write(
        "launch.json",
        r#"{"block": [64], "args": [{"buffer": "x.bin"}, {"buffer": "x.bin"}],
            "expect": [{"arg": 1, "file": "y.bin", "type": "i32"}]}"#,
    );
    for file in [&ir, &assembly] {
        scratch.write("y.bin", dwords((0..64).map(|x| 3 * x)));
        wavecheck(&format!("run {file} --launch {launch} --trace")).expect(0, &["clean", " line "]);
        scratch.write("y.bin", dwords((0..64).map(|x| if x == 5 { 16 } else { 3 * x })));
        wavecheck(&format!("run {file} --launch {launch}")).expect(1, &["element 5: expected 16", "got 15"]);
        wavecheck(&format!("run {file} --launch {launch} --max-steps 2")).expect(125, &["inconclusive"]);
    }
    wavecheck(&format!("check {ir} --launch {launch}")).expect(125, &["the IR itself does not give"]);
}

#[test]
fn all_unknown_instructions_are_listed_at_once() {
    let scratch = Scratch::new();
    let assembly = wavecheck(&format!("compile {}", scratch.kernel("%y = add i32 %x, 1"))).stdout;
    wavecheck(&format!("verify {}", scratch.write("known.s", &assembly))).expect(0, &["clean"]);
    let file =
        scratch.write("unknown.s", assembly.replace("s_endpgm", "v_frob_b32 v0, v1\ns_twiddle 1\ns_endpgm"));
    for subcommand in ["run", "verify"] {
        wavecheck(&format!("{subcommand} {file}")).expect(125, &["v_frob_b32", "s_twiddle"]);
    }
}

#[test]
fn assembly_keeps_its_own_wave_size() {
    let scratch = Scratch::new();
    let file = scratch.path("kernel.s");
    wavecheck(&format!("compile {} -mcpu=gfx1100 -o {file}", scratch.kernel("%y = add i32 %x, 1")))
        .expect(0, &[]);
    wavecheck(&format!("run {file} --mattr +wavefrontsize32")).expect(0, &["clean"]);
    wavecheck(&format!("run {file} --mattr +wavefrontsize64")).expect(2, &["32 lanes"]);
}

#[test]
fn compile_exits_1_on_a_constraint_that_cannot_be_met() {
    let scratch = Scratch::new();
    let file = scratch.kernel("%pair = call i64 asm \"\", \"={v[3:4]}\"()\n  %y = trunc i64 %pair to i32");
    wavecheck(&format!("compile {file}")).expect(1, &["kernel.ll:6", "v[3:4]"]);
    wavecheck(&format!("check {file}")).expect(125, &["refuses"]);
    wavecheck(&format!("compile {file} -mcpu=gfx908 -O2")).expect(0, &["s_endpgm"]);
}

#[test]
fn a_generated_case_repeats_and_replays() {
    let scratch = Scratch::new();
    let file = scratch.path("case.ll");
    wavecheck(&format!("generate --seed 7 --profile cfg -o {file}")).expect(0, &[]);
    assert_eq!(wavecheck("generate --seed 7 --profile cfg").stdout, scratch.read("case.ll"));
    assert_ne!(wavecheck("generate --seed 8 --profile cfg").stdout, scratch.read("case.ll"));
    wavecheck(&format!("check {file}")).expect(0, &["clean: embedded"]);
}
