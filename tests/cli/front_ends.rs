//! What Triton, IREE and tinygrad leave behind.

use std::fs;

use wavecheck_testkit::has_tools;

use crate::support::wavecheck;
use crate::{Scratch, has_libllvm};

/// Two waves exchange values through dynamic LDS, so the launch must be the one in the JSON.
const EXCHANGE: &str = "
@global_smem = external addrspace(3) global [0 x i8], align 16
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %mine = getelementptr i32, ptr addrspace(3) @global_smem, i32 %id
  store i32 %x, ptr addrspace(3) %mine
  fence syncscope(\"workgroup\") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope(\"workgroup\") acquire
  %other = sub i32 127, %id
  %theirs = getelementptr i32, ptr addrspace(3) @global_smem, i32 %other
  %got = load i32, ptr addrspace(3) %theirs
  %y = xor i32 %got, 5
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %y, ptr addrspace(1) %to
  ret void
}
";
const METADATA: &str =
    r#"{"target": {"backend": "hip", "arch": "gfx942", "warp_size": 64}, "num_warps": 2, "shared": 512}"#;

/// Makes `cache/HASH` as Triton would, and returns the assembly.
fn cache(scratch: &Scratch) -> String {
    fs::create_dir_all(scratch.0.path().join("cache/HASH")).unwrap();
    scratch.write("k.ll", EXCHANGE);
    let assembly = scratch.compile_with_llc("k", "gfx942");
    scratch.link("cache/HASH/k", "gfx942", &assembly);
    for (extension, text) in [("llir", EXCHANGE), ("amdgcn", &assembly), ("json", METADATA)] {
        scratch.write(&format!("cache/HASH/k.{extension}"), text);
    }
    assembly
}

fn is_equipped() -> bool {
    has_tools(&["llc-22", "llvm-mc-22", "ld.lld-22"]) && has_libllvm()
}

#[test]
fn triton_s_cache_is_judged_on_its_own_code_and_launch() {
    if !is_equipped() {
        return;
    }
    let scratch = Scratch::new();
    let assembly = cache(&scratch);
    let wrong = assembly.replace("v_xor_b32_e32 v1, 5", "v_or_b32_e32 v1, 5");
    let check = |folder: &str| wavecheck(&format!("check {} --json", scratch.path(folder)));
    for folder in ["cache", "cache/HASH"] {
        assert_eq!(check(folder).expect(0, &[]).json()["functions"][0]["compared"], 1.0);
    }
    scratch.link("cache/HASH/k", "gfx942", &wrong);
    assert_eq!(check("cache").expect(1, &[]).findings("rule"), ["object-differs"]);
    scratch.write("cache/HASH/k.amdgcn", &wrong);
    assert_eq!(check("cache").expect(1, &[]).findings("kind"), ["wrong-code"]);
    // A compiler that is asked for takes the place of the cached code.
    wavecheck(&format!("check {} --compiler llc-22", scratch.path("cache"))).expect(0, &["clean"]);
}

#[test]
fn a_cached_kernel_that_lacks_a_file_is_never_clean() {
    if !is_equipped() {
        return;
    }
    for damage in ["rm k.llir", "rm k.amdgcn k.hsaco", "echo '{' > k.json", "echo > k.hsaco"] {
        let scratch = Scratch::new();
        cache(&scratch);
        scratch.shell(&format!("cd cache/HASH; {damage}")).expect(0, &[]);
        let outcome = wavecheck(&format!("check {}", scratch.path("cache")));
        assert!([2, 125].contains(&outcome.status), "{damage}: {outcome:#?}");
    }
}

#[test]
fn iree_s_dump_is_judged_on_its_optimised_ir() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.kernel("%y = xor i32 %x, 5");
    let assembly = scratch.compile_with_llc("kernel", "gfx942");
    scratch
        .shell("mkdir dump; cp kernel.ll dump/d.optimized.ll; echo junk > dump/d.linked.ll")
        .expect(0, &[]);
    let check = |assembly: &str| {
        scratch.write("dump/d.rocmasm", assembly);
        wavecheck(&format!("check {}", scratch.path("dump")))
    };
    check(&assembly).expect(0, &["clean"]);
    check(&assembly.replace("_xor", "_or")).expect(1, &["wrong-code"]);
}

/// IREE makes these at the edges of a tensor whose size is odd.
#[test]
fn masked_accesses_go_through_fat_pointers() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let ir = "; RUN: llc -mcpu=gfx942
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %from = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %in, i16 0, i64 12, i32 159744)
  %to = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %out, i16 0, i64 20, i32 159744)
  %x = call <4 x i32> @llvm.masked.load.v4i32.p7(ptr addrspace(7) align 4 %from, <4 x i1> <i1 1, i1 0, i1 1, i1 1>, <4 x i32> splat (i32 77))
  %places = getelementptr i32, ptr addrspace(7) %to, <4 x i32> <i32 4, i32 0, i32 2, i32 1>
  call void @llvm.masked.scatter.v4i32.v4p7(<4 x i32> %x, <4 x ptr addrspace(7)> align 4 %places, <4 x i1> <i1 1, i1 1, i1 0, i1 1>)
  ret void
}";
    let scratch = Scratch::new();
    let (file, launch) =
        (scratch.write("k.ll", ir), scratch.expecting(r#""block": [1]"#, &[77, 0, 3, 4, 1, 6]));
    wavecheck(&format!("check {file} --compiler llc-22 --launch {launch}")).expect(0, &["100% compared"]);
}

#[test]
fn typed_pointers_and_variables_in_the_flat_space_are_compiled() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let ir = "define amdgpu_kernel void @k(float* noalias %out, float* noalias %in) {
  %sum = alloca [1 x float]
  %id = tail call i32 @llvm.amdgcn.workitem.id.x();
  %from = getelementptr inbounds float, float* %in, i32 %id
  %x = load float, float* %from
  store float %x, float* %sum
  %y = load float, float* %sum
  %to = getelementptr inbounds float, float* %out, i32 %id
  store float %y, float* %to
  ret void
}";
    let scratch = Scratch::new();
    let file = scratch.write("k.ll", ir);
    wavecheck(&format!("check {file} --mcpu gfx1100 --compiler llc-22")).expect(0, &["clean"]);
}

#[test]
fn newer_spellings_reach_an_older_compiler() {
    let ir = r#"target triple = "amdgpu9.42-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) captures(none) %in, ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %buffer = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1.i32(ptr addrspace(1) %in, i16 0, i32 128, i32 159744)
  %offset = shl i32 %id, 2
  %x = call float @llvm.amdgcn.raw.ptr.buffer.load.f32(ptr addrspace(8) %buffer, i32 %offset, i32 0, i32 0)
  %is_first = icmp samesign ult i32 %id, 8
  %factor = select i1 %is_first, float f0x3FC00000, float 2.5
  %y = fmul float %x, %factor
  %to = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %y, ptr addrspace(1) %to
  ret void
}
attributes #0 = { denormal_fpenv(float: preservesign) "uniform-work-group-size" }
"#;
    let scratch = Scratch::new();
    let file = scratch.write("k.ll", ir);
    for llc in ["llc-19", "llc-22"].into_iter().filter(|llc| has_tools(&[llc])) {
        assert_ne!(scratch.shell(&format!("{llc} -mcpu=gfx942 k.ll")).status, 0);
        // The triple names the target.
        wavecheck(&format!("check {file} --compiler {llc}")).expect(0, &["clean", "gfx942"]);
    }
}

/// `triton-python` is a Python that has Triton.
#[test]
fn the_manual_leads_from_a_wrong_triton_kernel_to_a_reproducer() {
    if !has_tools(&["triton-python"]) || !has_libllvm() {
        return;
    }
    let scratch = Scratch::new();
    fs::create_dir(scratch.0.path().join("bin")).unwrap();
    scratch.script("bin/python3", "exec triton-python \"$@\"");
    let outcome = scratch.follow("docs/triton.md").expect(0, &["wrong-code"]);
    let size = |file: &str| scratch.read(file).lines().filter(|line| line.starts_with("  ")).count();
    assert!(size("small.ll") <= 8, "{}\n{outcome:#?}", scratch.read("small.ll"));
    assert!(scratch.0.path().join("out/findings").read_dir().unwrap().next().is_some());
}
