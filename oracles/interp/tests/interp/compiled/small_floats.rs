//! Conversions to and from the floats of 8 bits or fewer: one of each arrangement of operands.

use wavecheck_isa::Machine;
use wavecheck_isa::Target;

use super::{Kernel, assert_agreement};

/// A result type, a name after `llvm.amdgcn.cvt.`, and arguments. A type with no value is loaded.
type Call = (&'static str, &'static str, &'static str);

const UNSCALED: &[Call] = &[
    ("float", "f32.fp8", "i32, i32 1"),
    ("float", "f32.bf8", "i32, i32 2"),
    ("<2 x float>", "pk.f32.fp8", "i32, i1 true"),
    ("i32", "pk.fp8.f32", "float, float, i32, i1 false"),
    ("i32", "pk.bf8.f32", "float, float, i32, i1 true"),
];

const CDNA4: &[Call] = &[
    ("float", "scalef32.f32.bf8", "i32, float, i32 1"),
    ("<2 x half>", "scalef32.f16.fp8", "<2 x half>, i32, float, i32 2, i1 true"),
    ("<2 x float>", "scalef32.pk.f32.fp8", "i32, float 4.0, i1 true"),
    ("<2 x bfloat>", "scalef32.pk.bf16.fp4", "i32, float, i32 3"),
    ("<32 x half>", "scalef32.pk32.f16.bf6", "<6 x i32>, float"),
    ("<2 x i16>", "scalef32.pk.fp8.f32", "<2 x i16>, float, float, float, i1 true"),
    ("<2 x i16>", "scalef32.pk.bf8.f16", "<2 x i16>, <2 x half>, float, i1 false"),
    ("i32", "scalef32.pk.fp4.f32", "i32, float, float, float, i32 1"),
    ("i32", "scalef32.pk.fp4.bf16", "i32, <2 x bfloat>, float 8.0, i32 2"),
    ("<6 x i32>", "scalef32.pk32.fp6.bf16", "<32 x bfloat>, float"),
    ("<6 x i32>", "scalef32.2xpk16.fp6.f32", "<16 x float>, <16 x float>, float 2.0"),
];

const CDNA5: &[Call] = &[
    ("half", "f16.fp8", "i32, i32 3"),
    ("float", "f32.fp8.e5m3", "i32, i32 1"),
    ("<2 x half>", "pk.f16.bf8", "i16"),
    ("i16", "pk.fp8.f16", "<2 x half>"),
    ("<8 x float>", "scale.pk8.f32.fp8", "<2 x i32>, i32, i32 7"),
    ("<8 x bfloat>", "scale.pk8.bf16.fp4", "i32, i32, i32 3"),
    ("<16 x half>", "scale.pk16.f16.fp6", "<3 x i32>, i32, i32 6"),
    ("i32", "scalef32.pk8.fp4.f32", "<8 x float>, float"),
    ("<3 x i32>", "scalef32.pk16.bf6.f16", "<16 x half>, float"),
];

#[test]
fn llvm_and_the_emulator_agree_with_the_interpreter() {
    if !wavecheck_testkit::has_tools(&["llc-22"]) {
        return;
    }
    check(Target::GFX942, UNSCALED);
    check(Target::GFX950, &[UNSCALED, CDNA4].concat());
    check(Target::GFX1201, UNSCALED);
    check(Target::GFX1250, &[UNSCALED, CDNA5].concat());
}

fn check(target: Target, calls: &[Call]) {
    let mut rng = fastrand::Rng::with_seed(1);
    // Either half of each dword is a 16-bit float near 1, and so the dword is an f32 near 1.
    let mut input =
        || (0..64 * 64).flat_map(|_| (rng.u16(0x3c00..0x4200) | rng.u16(..2) << 15).to_le_bytes()).collect();
    let kernel = |(number, call)| Kernel { text: kernel_text(number, call), buffers: vec![input(), input()] };
    let kernels: Vec<_> = calls.iter().enumerate().map(kernel).collect();
    let open_bits = assert_agreement(Machine::new(target), "-O2", &kernels, "");
    // Only the rare NaNs are open.
    assert!(open_bits.iter().all(|&bits| bits < 512), "{target}: {open_bits:?}");
}

fn kernel_text(number: usize, &(result, name, arguments): &Call) -> String {
    let mut text =
        format!("define amdgpu_kernel void @k{number}(ptr addrspace(1) %out, ptr addrspace(1) %in) {{\n");
    text += "  %lane = call i32 @llvm.amdgcn.workitem.id.x()\n";
    let mut values = Vec::new();
    for (i, argument) in arguments.split(", ").enumerate() {
        if argument.contains(' ') && !argument.ends_with('>') {
            values.push(argument.to_owned());
            continue;
        }
        text += &format!("  %at{i} = getelementptr [32 x i32], ptr addrspace(1) %in, i32 %lane, i32 {i}\n");
        text += &format!("  %value{i} = load {argument}, ptr addrspace(1) %at{i}, align 4\n");
        values.push(format!("{argument} %value{i}"));
    }
    text += &format!("  %result = call {result} @llvm.amdgcn.cvt.{name}({})\n", values.join(", "));
    text += "  %to = getelementptr [32 x i32], ptr addrspace(1) %out, i32 %lane\n";
    text + &format!("  store {result} %result, ptr addrspace(1) %to\n  ret void\n}}\n")
}
