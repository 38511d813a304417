//! From annotations in C++ to pins, and from pins to inline asm.

use wavecheck_codegen::{Error, ErrorKind};
use wavecheck_ir::Module;
use wavecheck_isa::{Machine, Target};
use wavecheck_testkit::{has_tools, pipe};

use super::try_pass;
use crate::support::{HSA, assert_clean, kernel, llvm};

const PRELUDE: &str = "#include \"wavecheck_pin.h\"
    #define DEVICE __attribute__((device))
    template <int N> using floats = float __attribute__((ext_vector_type(N)));\n";

fn pin_locals(source: &str) -> Option<Result<(Module, Vec<String>), Error>> {
    let flags = "-x hip --offload-arch=gfx942 --offload-device-only -nogpulib -nogpuinc -O2 -Xclang -disable-llvm-passes";
    let include = concat!("-I", env!("CARGO_MANIFEST_DIR"), "/../../include");
    let args: Vec<_> = flags.split(' ').chain([include, "-S", "-emit-llvm", "-o", "-", "-"]).collect();
    let ir =
        has_tools(&["clang-22"]).then(|| pipe("clang-22", &args, &format!("{PRELUDE}{source}")).unwrap())?;
    Some(try_pass("pin-locals", &ir, Target::GFX942))
}

/// Each pin as its file, first register and width, such as `v8+4`.
fn pins(module: &Module) -> String {
    let calls = module
        .definitions()
        .flat_map(|(_, function)| function.calls().map(move |(inst, call)| (function[inst].ty, call)));
    let pins = calls.filter_map(|(ty, call)| {
        let file = &module.intrinsic(call)?.strip_prefix("llvm.amdgcn.pin.")?[..1];
        Some(format!("{file}{}+{}", module.as_int(call.args[1].value)?, module.types.bits(ty) / 32))
    });
    pins.collect::<Vec<_>>().join(" ")
}

#[test]
fn every_store_to_an_annotated_local_is_pinned() {
    let cases = [
        ("WAVECHECK_PIN_VGPR(0) float x = *p; x += 1;", "v0+1 v0+1"),
        ("WAVECHECK_PIN_AGPR(2) floats<31> x = *p;", "a2+16 a18+8 a26+4 a30+2 a32+1"),
        ("WAVECHECK_PIN_VGPR(8) floats<4> x; auto f = [&] { x = 1; }; auto copy = f; copy();", "v8+4"),
        ("WAVECHECK_PIN_VGPR(8) float x; [&] { [&] { x = 1; }(); }();", "v8+1"),
        ("WAVECHECK_PIN_VGPR(8) float x; [=]() mutable { x = 1; }();", ""),
        ("WAVECHECK_PIN_VGPR(8) struct { double a; float b[2]; } x; x.b[1] = 1;", "v11+1"),
        ("WAVECHECK_PIN_VGPR(8) floats<2> x[3] = {};", "v8+2 v10+2 v12+2"),
        ("WAVECHECK_PIN_VGPR(8) floats<2> x[3]; x[int(*p)] = 1;", "v8+2 v10+2 v12+2"),
        ("WAVECHECK_PIN_VGPR(8) float x; WAVECHECK_PIN_VGPR(9) float y; set(x); set(y);", "v8+1 v9+1"),
        ("WAVECHECK_PIN_VGPR(8) short x = 1;", ""),
    ];
    for (body, expected) in cases {
        let source =
            format!("DEVICE static void set(float &x) {{ x = 1; }} DEVICE void f(float *p) {{ {body} }}");
        let Some(result) = pin_locals(&source) else { return };
        let (module, warnings) = result.unwrap();
        assert_eq!((pins(&module).as_str(), warnings), (expected, vec![]), "{body}");
        assert!(!module.to_string().contains("call void @llvm.var.annotation"));
    }
}

#[test]
fn only_an_automatic_local_can_be_pinned() {
    let source = "WAVECHECK_PIN_VGPR(1) DEVICE float global;
        DEVICE void f(WAVECHECK_PIN_VGPR(2) float parameter) {
          WAVECHECK_PIN_AGPR(3) static float kept;
          global = kept = parameter = 1;
        }";
    let Some(result) = pin_locals(source) else { return };
    let (module, warnings) = result.unwrap();
    assert_eq!(pins(&module), "");
    let count = |words| warnings.iter().filter(|warning| warning.contains(words)).count();
    assert_eq!((count("a global or a static"), count("a parameter")), (2, 1), "{warnings:?}");
}

#[test]
fn a_negative_register_is_an_error() {
    let source = "template <int N> DEVICE void f() { WAVECHECK_PIN_VGPR(N - 4) int x = 0; } DEVICE void g() { f<3>(); }";
    let Some(result) = pin_locals(source) else { return };
    let error = result.unwrap_err();
    assert_eq!(error.kind, ErrorKind::InvalidConstraint);
    assert!(error.message.contains("negative register number -1"), "{error}");
}

/// A kernel that loads, pins and stores a value of each type in turn.
fn pinning(pins: &[(&str, &str, i32)]) -> String {
    let pin = |(index, (ty, file, first)): (usize, &(&str, &str, i32))| {
        format!(
            "%in{index} = load {ty}, ptr addrspace(1) %from
             %out{index} = call {ty} @llvm.amdgcn.pin.{file}.t{index}({ty} %in{index}, i32 {first})
             store {ty} %out{index}, ptr addrspace(1) %to\n"
        )
    };
    kernel(&pins.iter().enumerate().map(pin).collect::<String>())
}

fn lowered(ir: &str, target: Target) -> (String, usize) {
    let (module, warnings) = try_pass("pins-to-asm", ir, target).unwrap();
    let text = module.to_string();
    assert!(!text.contains("llvm.amdgcn.pin"), "{text}");
    (text, warnings.len())
}

#[test]
fn llvm_compiles_a_pin_of_any_type_as_asm() {
    let types = [
        "float",
        "i64",
        "i96",
        "ptr addrspace(3)",
        "<2 x ptr>",
        "<1 x i32>",
        "<8 x i8>",
        "<6 x half>",
        "<8 x bfloat>",
    ];
    let ir = pinning(
        &[&types[..], &["<3 x double>", "<32 x float>"]]
            .concat()
            .iter()
            .map(|&ty| (ty, "vgpr", 8))
            .collect::<Vec<_>>(),
    );
    for target in Target::EXEMPLARS {
        let (text, dropped) = lowered(&ir, target);
        assert_eq!((text.matches("\"={v").count(), dropped), (11, 0), "{text}");
        if has_tools(&["llc-22"]) {
            llvm("llc-22", &[&format!("-mtriple={HSA}")], target.into(), &text).unwrap();
        }
    }
}

#[test]
fn a_pin_that_llvm_would_refuse_is_dropped() {
    let cases = [
        (Target::GFX90A, "i64", "vgpr", 3),
        (Target::GFX90A, "i32", "vgpr", 64),
        (Target::GFX90A, "i32", "agpr", -1),
        (Target::GFX90A, "<13 x i32>", "vgpr", 0),
        (Target::GFX1100, "i32", "agpr", 0),
        (Target::GFX1250, "i32", "vgpr", 256),
    ];
    for (target, ty, file, first) in cases {
        let (text, dropped) = lowered(&pinning(&[(ty, file, first)]), target);
        assert_eq!((text.contains(" asm "), dropped), (false, 1), "{text}");
        assert_clean(&text, Machine::new(target));
    }
}

#[test]
fn the_earlier_of_two_live_pins_keeps_its_registers() {
    let body = "%a = call i32 @llvm.amdgcn.pin.vgpr.i32(i32 %x, i32 9)
          br label %next
        next:
          %b = call <2 x i32> @llvm.amdgcn.pin.vgpr.v2i32(<2 x i32> %xy, i32 8)
          store i32 %a, ptr addrspace(1) %to
          %c = call <2 x i32> @llvm.amdgcn.pin.vgpr.v2i32(<2 x i32> %b, i32 8)
          store <2 x i32> %c, ptr addrspace(1) %to";
    let (text, dropped) = lowered(&kernel(body), Target::GFX942);
    assert_eq!(dropped, 1);
    assert!(text.contains("%a = call i32 asm") && text.contains("%c = call <2 x i32> asm"), "{text}");
    assert_clean(&text, Target::GFX942.into());
}
