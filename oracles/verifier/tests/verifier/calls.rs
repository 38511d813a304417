//! The calling convention, from both sides.

use wavecheck_findings::Kind::Liveness;
use wavecheck_isa::Target;

use crate::{Fixture, RETURN, call, kernel, kernel_with, module};

fn function(body: &str) -> Fixture {
    module(Target::GFX942, "").and_global("f", &format!("{body} / s_waitcnt 0 / {RETURN}"))
}

#[test]
fn callee_saved_registers_are_restored() {
    let saved = "scratch_store_dword off, v40, s32 offset:4 / v_mov_b32 v40, 0";
    function(&format!("{saved} / scratch_load_dword v40, off, s32 offset:{{{{4|8}}}}"))
        .fires(Liveness, "callee-saved v40");
    function("s_mov_b32 s4, s34 / s_mov_b32 s34, 0 / {{s_mov_b32 s34, s4|}}")
        .fires(Liveness, "callee-saved s34");
    function("v_accvgpr_write_b32 {{a31|a32}}, 0").fires(Liveness, "callee-saved a32");
    function("s_cmp_eq_u32 s4, 0 / s_cbranch_scc0 end / v_mov_b32 {{v48|v47}}, 0 / end:")
        .fires(Liveness, "callee-saved v47");
}

#[test]
fn the_stack_and_frame_pointers_are_restored() {
    function("s_addk_i32 s32, 0x40 / s_sub_i32 s32, s32, {{64|48}}").fires(Liveness, "stack pointer");
    let around_scc = "s_addc_u32 s32, s32, {{-64|-48}} / s_bitcmp1_b32 s32, 0 / s_bitset0_b32 s32, 0";
    function(&format!("s_add_i32 s32, s32, 64 / {around_scc}")).fires(Liveness, "stack pointer");
    let realigned = "s_mov_b32 s4, s33 / s_add_i32 s33, s32, 63 / s_and_b32 s33, s33, 0xffffffc0
        scratch_store_dword off, v40, s33 / v_mov_b32 v40, 0 / scratch_load_dword v40, off, s33";
    function(&format!("{realigned} / {{{{s_mov_b32 s33, s4|}}}}")).fires(Liveness, "frame pointer");
}

#[test]
fn a_frame_that_cannot_be_followed_is_not_reported() {
    let frame = |base: &str| {
        function(&format!(
            "{base} / scratch_store_dword off, v40, s4 / v_mov_b32 v40, 0 / {{{{scratch_load_dword v40, off, s4|}}}}"
        ))
    };
    frame("s_add_i32 s4, s32, 63 / s_andn2_b32 s4, s4, 63").fires(Liveness, "callee-saved v40");
    frame("s_mul_i32 s4, s32, s5").fires(Liveness, "callee-saved v40");
}

#[test]
fn exec_is_restored() {
    function("s_and_saveexec_b64 s[4:5], s[6:7] / {{s_or_b64 exec, exec, s[4:5]|}}").fires(Liveness, "EXEC");
    function("s_or_saveexec_b64 s[4:5], -1 / {{s_mov_b64 exec, s[4:5]|}}").fires(Liveness, "EXEC");
}

/// A function that keeps its return address in lanes of `v5` around a call.
fn spilling(save: &str, lane: &str) -> Fixture {
    let in_idle_lanes = |access| format!("s_xor_saveexec_b64 s[4:5], -1 / {access} / s_mov_b64 exec, s[4:5]");
    let (store, load) = (in_idle_lanes(save), in_idle_lanes("scratch_load_dword v5, off, s32"));
    let restore = format!("v_readlane_b32 s30, v5, 0 / v_readlane_b32 s31, v5, {lane}");
    let body = format!(
        "{store} / v_writelane_b32 v5, s30, 0 / v_writelane_b32 v5, s31, 1 / {} / {restore} / {load}",
        call("g")
    );
    function(&body).and_local("g", RETURN)
}

#[test]
fn the_return_address_and_inactive_lanes_are_restored() {
    spilling("scratch_store_dword off, v5, s32", "{{1|0}}").fires(Liveness, "return address");
    spilling("{{scratch_store_dword off, v5, s32|}}", "1").fires(Liveness, "inactive lanes of v5");
}

#[test]
fn an_untracked_reload_under_an_unknown_exec_may_restore_inactive_lanes() {
    let body = "s_xor_saveexec_b64 s[4:5], -1 / scratch_store_dword off, v5, s32 offset:16 / s_mov_b64 exec, s[4:5] \
        / v_writelane_b32 v5, s30, 0 / s_or_b32 s6, s32, 9 / scratch_store_short off, v0, s6 \
        / v_readlane_b32 s30, v5, 0 / v_cmp_eq_u32 vcc, 0, v0 / s_mov_b64 exec, vcc \
        / s_xor_saveexec_b64 s[4:5], -1 / {{scratch_load_dword v5, off, s32 offset:16|}} / s_mov_b64 exec, s[4:5]";
    function(body).fires(Liveness, "inactive lanes of v5");
}

#[test]
fn a_write_with_no_lane_enabled_leaves_inactive_lanes_alone() {
    let body = "s_mov_b64 s[4:5], exec / s_mov_b64 exec, {{0|-1}} / v_mov_b32 v5, 0 / s_mov_b64 exec, s[4:5]";
    function(body).fires(Liveness, "inactive lanes of v5");
}

#[test]
fn a_caller_may_keep_the_half_that_its_callee_leaves_alone() {
    let body = format!("v_mov_b16 v39.h, 0 / {} / global_store_d16_hi_b16 v0, v39, s[0:1]", call("g"));
    let callee = format!("{{{{v_mov_b16 v39.l|v_mov_b32 v39}}}}, 0 / {RETURN}");
    kernel(Target::GFX1100, &body).and_local("g", &callee).fires(Liveness, "v39, which s_swappc_b64");
}

#[test]
fn a_caller_keeps_nothing_in_what_its_callee_overwrites() {
    let body = format!("v_mov_b32 v40, 0 / {} / global_store_dword v0, v40, s[0:1]", call("g"));
    let callee = format!("v_mov_b32 {{{{v41|v40}}}}, 0 / {RETURN}");
    kernel(Target::GFX942, &body).and_local("g", &callee).fires(Liveness, "v40, which s_swappc_b64");
    let indirect =
        "s_mov_b64 s[34:35], s[0:1] / v_mov_b32 v39, 0 / v_mov_b32 v40, 0 / s_swappc_b64 s[30:31], s[0:1]";
    kernel(Target::GFX942, &format!("{indirect} / global_store_dword v0, {{{{v40|v39}}}}, s[34:35]"))
        .fires(Liveness, "v39");
}

#[test]
fn the_ir_says_which_vgprs_are_results() {
    let body = format!("v_mov_b32 v1, 0 / {} / global_store_dword v0, v1, s[0:1]", call("g"));
    let fixture =
        kernel(Target::GFX942, &body).and_local("g", &format!("v_mov_b32 {{{{v0|v1}}}}, 0 / {RETURN}"));
    fixture.is_silent();
    fixture.knowing("define i32 @g() { / ret i32 0 / }").fires(Liveness, "v1, which s_swappc_b64");
}

#[test]
fn arguments_that_the_callee_needs_are_defined() {
    let caller = kernel(
        Target::GFX942,
        &format!("s_mov_b32 {{{{s20|s21}}}}, 0 / {} / global_store_dword v0, v0, s[0:1]", call("g")),
    );
    caller.clone().and_local("g", &format!("v_xor_b32 v0, s20, v0 / {RETURN}")).fires(Liveness, "s20");
    caller
        .and_local("g", &format!("s_cmp_eq_u32 s20, 0 / s_cbranch_scc0 end / end: {RETURN}"))
        .fires(Liveness, "the argument s20");
}

#[test]
fn a_call_passes_the_scratch_descriptor() {
    let body =
        format!("s_add_u32 s0, s0, s7 / s_addc_u32 s1, s1, 0 / s_mov_b32 {{{{s8|s0}}}}, 7 / {}", call("g"));
    kernel_with(Target::GFX90A, &body, &["user_sgpr_private_segment_buffer 1"])
        .and_local("g", RETURN)
        .fires(Liveness, "scratch descriptor");
}

#[test]
fn a_call_lands_on_a_function() {
    let body = call("g").replacen("s_add_u32", "{{|s_nop 0}} / s_add_u32", 1);
    kernel(Target::GFX942, &body)
        .and_local("g", &format!("s_nop 0 / {RETURN}"))
        .fires(Liveness, "does not land");
}

#[test]
fn a_callees_frame_lies_past_its_callers() {
    let body = format!(
        "scratch_store_dword off, v0, off / s_mov_b32 s32, {{{{16|0}}}} / {}
         scratch_load_dword v1, off, off / s_waitcnt 0 / global_store_dword v0, v1, s[0:1]",
        call("g")
    );
    kernel(Target::GFX942, &body)
        .and_local("g", &format!("scratch_store_dword off, v40, s32 / {RETURN}"))
        .fires(Liveness, "a stack slot that");
}

#[test]
fn a_local_function_in_a_cycle_saves_registers_unless_it_is_norecurse() {
    let again = call("f").replace("s_swappc_b64 s[30:31],", "s_setpc_b64");
    let body = format!(
        "v_mov_b32 {{{{v39|v40}}}}, 0 / s_cmp_eq_u32 s4, 0 / s_cbranch_scc0 end / {again} / end: {RETURN}"
    );
    let fixture = module(Target::GFX942, "").and_local("f", &body);
    let ir = |attribute| format!("define internal void @f() {attribute} {{ / call void @f() / ret void / }}");
    fixture.is_silent();
    fixture.clone().knowing(&ir("norecurse")).is_silent();
    fixture.knowing(&ir("")).fires(Liveness, "callee-saved v40");
}

#[test]
fn the_vgpr_mode_is_zero_across_calls() {
    module(Target::GFX1250, "")
        .and_global("f", "s_set_vgpr_msb 1 / {{s_set_vgpr_msb 0x100|}} / s_set_pc_i64 s[30:31]")
        .fires(Liveness, "not back at 0");
}
