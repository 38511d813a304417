//! Kernels against their descriptors.

use wavecheck_findings::Kind::{InvalidCode, Resource};
use wavecheck_isa::Target;

use crate::{RETURN, call, kernel, kernel_with, module};

#[test]
fn operands_can_be_encoded() {
    kernel(Target::GFX90A, "ds_read_b64 {{v[2:3]|v[1:2]}}, v0").fires(Resource, "multiple of 2");
    kernel(Target::GFX908, "ds_read_b64 v[1:2], v0").is_silent();
    kernel(Target::GFX90A, "s_not_b32 s4, {{s0|v0}}").fires(InvalidCode, "wrong kind");
}

#[test]
fn registers_fit_the_descriptor_over_the_whole_call_graph() {
    let graph = |inst: &str| {
        let limits = ["next_free_vgpr 12", "accum_offset 8", "next_free_sgpr 40", "reserve_vcc 0"];
        kernel_with(Target::GFX942, &call("f"), &limits).and_local("f", &format!("{inst} / {RETURN}"))
    };
    graph("v_mov_b32 {{v7|v8}}, 0").fires(Resource, "accum_offset is 8");
    graph("v_accvgpr_write_b32 {{a3|a4}}, 0").fires(Resource, "uses a4");
    graph("s_mov_b32 {{s39|s40}}, 0").fires(Resource, "next_free_sgpr is 40");
    graph("v_cmp_eq_u32 {{s[4:5]|vcc}}, 0, v0").fires(Resource, "VCC");
}

#[test]
fn from_gfx10_on_only_a_promise_makes_the_sgpr_count_matter() {
    for target in [Target::GFX1100, Target::GFX1201, Target::GFX1250] {
        let mut fixture = kernel_with(target, "s_mov_b32 {{s15|s40}}, 0", &["next_free_sgpr 16"]);
        fixture.is_silent();
        fixture.facts.counts_every_input = true;
        assert!(!fixture.fires(Resource, "uses s40").only_llvm_asks);
    }
    kernel_with(Target::GFX1250, "", &["user_sgpr_kernarg_preload_length 4", "next_free_sgpr 1"]).is_silent();
}

#[test]
fn only_llvm_asks_for_a_count_that_rounds_up_to_enough() {
    // Each case has the last register of the descriptor's last block, and the first past it.
    let cases = [
        (Target::GFX908, "next_free_vgpr 9", "v_mov_b32 v{{11|12}}, 0"),
        (Target::GFX942, "next_free_vgpr 9", "v_mov_b32 v{{15|16}}, 0"),
        (Target::GFX942, "next_free_vgpr 257", "v_accvgpr_write_b32 a{{7|8}}, 0"),
        (Target::GFX1250, "next_free_vgpr 1", "v_mov_b32 v{{15|16}}, 0"),
        (Target::GFX942, "next_free_sgpr 8", "s_mov_b32 s{{9|10}}, 0"),
    ];
    for (target, count, inst) in cases {
        let mut fixture = kernel_with(target, inst, &[count]);
        let marks = |found: Vec<crate::Violation>| Vec::from_iter(found.iter().map(|it| it.only_llvm_asks));
        assert_eq!(marks(fixture.violations(false)), [true], "{inst}");
        assert_eq!(marks(fixture.violations(true)), [false], "{inst}");
        fixture.facts.counts_every_input = true;
        assert_eq!(marks(fixture.violations(false)), [false], "{inst}");
    }
}

#[test]
fn a_descriptors_fault_is_its_kernels() {
    let caller = kernel_with(Target::GFX1100, &call("f"), &["next_free_vgpr 8"]);
    let fixture = caller.and_local("f", &format!("v_mov_b32 {{{{v7|v30}}}}, 0 / {RETURN}"));
    assert_eq!(fixture.fires(Resource, "uses v30").function, Some(0));
}

#[test]
fn an_indirect_call_reaches_every_function_whose_address_is_taken() {
    let caller = kernel_with(Target::GFX1100, "s_swappc_b64 s[30:31], s[0:1]", &["next_free_vgpr 8"]);
    caller
        .and_local("f", &format!("v_mov_b32 v9, 0 / {RETURN} / .data / .quad {{{{0|f}}}}"))
        .fires(Resource, "uses v9");
}

#[test]
fn the_stack_holds_every_frame() {
    let store = "scratch_store_dword off, v0, s32 offset:12";
    let chain = |fields: &[&str]| {
        kernel_with(Target::GFX942, &format!("s_mov_b32 s32, 32 / {}", call("f")), fields)
            .and_local("f", &format!("{store} / {RETURN}"))
    };
    chain(&["private_segment_fixed_size {{48|44}}"]).fires(Resource, "48 bytes of stack");
    chain(&["private_segment_fixed_size 32", "uses_dynamic_stack {{1|0}}"])
        .fires(Resource, "48 bytes of stack");
    chain(&["enable_private_segment {{1|0}}"]).fires(Resource, "does not enable");
    let buffer = "s_movk_i32 s9, 0x400 / buffer_store_dword v0, off, s[0:3], s9 offset:{{44|48}}";
    kernel_with(Target::GFX90A, buffer, &["user_sgpr_private_segment_buffer 1"])
        .fires(Resource, "68 bytes of stack");
}

#[test]
fn recursion_declares_a_dynamic_stack() {
    let again = call("f").replace("s_swappc_b64 s[30:31],", "s_setpc_b64");
    let caller = kernel_with(
        Target::GFX942,
        &format!("s_mov_b32 s32, 0 / {}", call("f")),
        &["uses_dynamic_stack {{1|0}}"],
    );
    let recursive = format!(
        "scratch_store_dword off, v0, s32 / s_mov_b64 s[40:41], s[30:31] / s_addk_i32 s32, 16 / {} / s_addk_i32 s32, -16 / s_setpc_b64 s[40:41]",
        call("f")
    );
    caller.clone().and_local("f", &recursive).fires(Resource, "can recurse");
    let promise = "define internal void @f() norecurse { / call void @f() / ret void / }";
    caller.clone().and_local("f", &recursive).knowing(promise).is_silent();
    caller.and_local("f", &format!("scratch_store_dword off, v0, s32 / {again}")).is_silent();
}

#[test]
fn lds_fits() {
    kernel_with(Target::GFX942, "", &["group_segment_fixed_size {{65536|65540}}"])
        .fires(Resource, "bytes of LDS");
    let fixture = kernel_with(
        Target::GFX942,
        "v_mov_b32 v1, 8 / ds_write_b32 v1, v0 offset:{{4|8}}",
        &["group_segment_fixed_size 16"],
    );
    fixture.is_silent();
    fixture.knowing("@lds = addrspace(3) global [4 x i32] poison").fires(Resource, "reaches 20 bytes of LDS");
}

#[test]
fn dispatch_registers_are_counted() {
    kernel_with(Target::GFX942, "", &["user_sgpr_count {{2|1}}"]).fires(Resource, "user_sgpr_count");
    kernel_with(
        Target::GFX942,
        "s_trap 2 / .p2align 8",
        &["user_sgpr_kernarg_preload_length 4", "next_free_sgpr {{6|5}}"],
    )
    .fires(Resource, "6 SGPRs set");
    let mut unused = kernel_with(Target::GFX942, "", &["next_free_sgpr {{3|2}}"]);
    unused.is_silent();
    unused.facts.counts_every_input = true;
    unused.fires(Resource, "3 SGPRs set");
}

#[test]
fn a_shaders_counts_cover_its_arguments() {
    let stage = "amdpal.pipelines: /   - .hardware_stages: /       .cs: {.entry_point_symbol: s, .sgpr_count: 1, .vgpr_count: {{3|2}} }";
    let shader = module(Target::GFX1100, "")
        .and_global("s", "s_endpgm")
        .and(&format!(".amdgpu_pal_metadata / {stage} / .end_amdgpu_pal_metadata"));
    shader
        .clone()
        .knowing("define amdgpu_cs void @s(i32 inreg %a, <3 x i32> %b) { / ret void / }")
        .fires(Resource, "vgpr_count is 2");
    // A kernel's arguments are in memory.
    shader.knowing("define amdgpu_kernel void @s(<4 x i32> %b) { / ret void / }").is_silent();
}

#[test]
fn a_kernel_can_launch_at_its_workgroup_size() {
    let metadata = ".amdgpu_metadata / amdhsa.kernels: [{.name: k, .max_flat_workgroup_size: 1024}] / .end_amdgpu_metadata";
    kernel_with(Target::GFX90A, "", &["next_free_vgpr {{128|129}}"])
        .and(metadata)
        .fires(Resource, "cannot launch");
    kernel_with(Target::GFX1100, "", &["next_free_vgpr {{256|257}}"]).fires(Resource, "a wave can have 256");
}

#[test]
fn the_call_graph_keeps_the_occupancy_that_each_function_meets() {
    let graph = |vgpr: &str, agpr: &str| {
        let caller = kernel(Target::GFX90A, &format!("v_mov_b32 {vgpr}, 0 / {}", call("f")));
        let ir = "define amdgpu_kernel void @k() \"amdgpu-waves-per-eu\"=\"8\" { / ret void / }";
        caller.and_local("f", &format!("v_accvgpr_write_b32 {agpr}, 0 / {RETURN}")).knowing(ir)
    };
    graph("v47", "{{a15|a16}}").fires(Resource, "together");
    graph("v64", "a16").is_silent();
}
