//! Instructions that no compiler emits, and the habits of libraries that are tuned by hand.

use wavecheck_testkit::has_tools;

use crate::Scratch;
use crate::support::{Outcome, wavecheck};

/// Runs a kernel for gfx942 that has its output buffer in `s[2:3]`, and must leave these dwords there.
fn run(body: &str, expected: &[u32]) -> Outcome {
    let text = format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"\nk:\ns_load_dwordx2 s[2:3], s[0:1], 8\ns_waitcnt lgkmcnt(0)
v_mov_b32 v0, 0\n{body}\ns_endpgm\n.amdhsa_kernel k\n.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_next_free_vgpr 8\n.amdhsa_next_free_sgpr 16\n.amdhsa_accum_offset 8\n.end_amdhsa_kernel\n"
    );
    let scratch = Scratch::new();
    let (file, launch) = (scratch.write("k.s", text), scratch.expecting(r#""block": [1]"#, expected));
    wavecheck(&format!("run {file} --launch {launch}"))
}

#[test]
fn vskip_skips_vector_instructions_and_no_others() {
    let body = |bit: u32| {
        format!(
            "v_mov_b32 v1, 70\ns_setvskip 2, {bit}\nv_add_u32 v1, 1, v1\nglobal_store_dword v0, v1, s[2:3] offset:8
s_mov_b32 s4, 9\ns_setvskip 0, 0\nv_mov_b32 v2, s4\nglobal_store_dword v0, v1, s[2:3]
global_store_dword v0, v2, s[2:3] offset:4"
        )
    };
    run(&body(1), &[70, 9, 3]).expect(0, &["clean"]);
    run(&body(0), &[71, 9, 71]).expect(0, &["clean"]);
}

#[test]
fn a_scalar_atomic_updates_memory_and_returns_after_a_wait() {
    let body = "s_mov_b32 s4, 40\ns_atomic_add s4, s[2:3], 4 glc\ns_mov_b32 s6, 99\ns_mov_b32 s7, 3
s_atomic_cmpswap s[6:7], s[2:3], 8\ns_atomic_cmpswap s[6:7], s[2:3], 12\ns_waitcnt lgkmcnt(0)
v_mov_b32 v1, s4\nglobal_store_dword v0, v1, s[2:3]";
    run(body, &[2, 42, 99, 4]).expect(0, &["clean"]);
    run(&body.replace("s_waitcnt lgkmcnt(0)", ""), &[2]).expect(1, &["s4 is read before a wait"]);
}

#[test]
fn a_version_does_nothing() {
    let scratch = Scratch::new();
    let ir = scratch.kernel("%y = add i32 %x, 1");
    let assembly = wavecheck(&format!("compile {ir} --mcpu gfx1201")).stdout;
    let check = |version: &str| {
        let marked =
            scratch.write("k.s", assembly.replace("s_endpgm", &format!("s_version {version}\ns_endpgm")));
        wavecheck(&format!("check {ir} --asm {marked}"))
    };
    check("UC_VERSION_GFX12|UC_VERSION_W32_BIT").expect(0, &["clean"]);
    check("0x4009").expect(0, &["clean"]);
    check("UC_VERSION_NONE").expect(125, &["s_version"]);
}

#[test]
fn dynamic_lds_is_reached_through_its_rounded_flat_address() {
    let ir = "@shared = external addrspace(3) global [0 x i8], align 16
define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %x = load i32, ptr addrspace(1) %from
  %past = add i64 ptrtoint (ptr addrspacecast (ptr addrspace(3) @shared to ptr) to i64), 200
  %rounded = and i64 %past, -128
  %start = inttoptr i64 %rounded to ptr
  %mine = getelementptr i32, ptr %start, i32 %id
  store i32 %x, ptr %mine
  %bits = ptrtoint ptr %mine to i32
  %same = inttoptr i32 %bits to ptr addrspace(3)
  %got = load volatile i32, ptr addrspace(3) %same
  %y = xor i32 %got, 5
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %y, ptr addrspace(1) %to
  ret void
}";
    let scratch = Scratch::new();
    let [right, wrong] = scratch.right_and_wrong(ir, ("v_xor_b32", "v_or_b32"), "");
    right.expect(0, &["100% compared"]);
    wrong.expect(1, &["wrong-code"]);
    // Beside a variable, its address is the compiler's choice.
    let crowded = scratch.write("crowded.ll", format!("@other = addrspace(3) global i32 poison\n{ir}"));
    wavecheck(&format!("check {crowded} --mcpu gfx942")).expect(125, &[]);
}

#[test]
fn a_bound_survives_a_conversion_to_bfloat_in_asm() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let ir = scratch.kernel(
        "%small = and i32 %x, 7
  %number = uitofp i32 %small to float
  %power = call float @llvm.exp2.f32(float %number)
  %scaled = fmul float %power, 1.25
  %y = call i32 asm \"v_cvt_pk_bf16_f32 $0, $1, $2\", \"=v,v,v\"(float %scaled, float %number)",
    );
    let assembly = scratch.compile_with_llc("kernel", "gfx950");
    wavecheck(&format!("check {ir} --asm {}", scratch.path("kernel.s"))).expect(0, &["100% compared"]);
    let wrong = scratch.write("wrong.s", assembly.replace("0x3fa00000", "0x3fb00000"));
    wavecheck(&format!("check {ir} --asm {wrong}")).expect(1, &["wrong-code"]);
}
