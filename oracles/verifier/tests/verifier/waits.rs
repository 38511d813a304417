//! Wait counters.

use wavecheck_findings::Kind::Sync;
use wavecheck_isa::Target;

use crate::{RETURN, call, kernel, kernel_with, module};

const LOAD: &str = "global_load_dword v1, v0, s[0:1]";
const STORE: &str = "global_store_dword v0, v0, s[0:1]";
const USE: &str = "v_mov_b32 v9, v1";

#[test]
fn a_wait_covers_only_what_finishes_in_order() {
    kernel(Target::GFX942, &format!("{LOAD} / {STORE} / s_waitcnt vmcnt({{{{1|2}}}}) / {USE}"))
        .fires(Sync, "vmcnt <= 1");
    kernel(Target::GFX1100, &format!("{LOAD} / {STORE} / s_waitcnt vmcnt({{{{0|1}}}}) / {USE}"))
        .fires(Sync, "vmcnt <= 0");
    let scalar = "s_load_dword s4, s[0:1], 0 / s_load_dword s5, s[0:1], 4";
    kernel(Target::GFX942, &format!("{scalar} / s_waitcnt lgkmcnt({{{{0|1}}}}) / s_mov_b32 s6, s4"))
        .fires(Sync, "loading s4");
    let mixed = "ds_read_b32 v1, v0 / {{ds_read_b32 v2, v0|s_load_dword s4, s[0:1], 0}}";
    kernel(Target::GFX942, &format!("{mixed} / s_waitcnt lgkmcnt(1) / {USE}")).fires(Sync, "lgkmcnt <= 0");
}

#[test]
fn a_flat_load_raises_two_counters() {
    let load = "v_mov_b32 v1, 0 / flat_load_b32 v1, v[0:1]";
    kernel(Target::GFX1201, &format!("{load} / {{{{s_wait_loadcnt_dscnt|s_wait_loadcnt}}}} 0 / {USE}"))
        .fires(Sync, "dscnt");
    kernel_with(Target::GFX942, &format!("{load} / s_waitcnt vmcnt(0) / {USE}"), &["tg_split {{1|0}}"])
        .fires(Sync, "lgkmcnt");
}

#[test]
fn a_flat_access_keeps_no_order_with_others() {
    let zero = "v_mov_b32 v2, 0 / v_mov_b32 v3, 0";
    let after_load =
        format!("{zero} / {LOAD} / flat_store_dword v[2:3], v0 / s_waitcnt vmcnt({{{{0|1}}}}) / {USE}");
    kernel(Target::GFX942, &after_load).fires(Sync, "vmcnt <= 0");
    kernel_with(Target::GFX942, &after_load, &["tg_split 1"]).is_silent();
    let load = "flat_load_dword v1, v[2:3]";
    kernel(Target::GFX1100, &after_load.replace("flat_store_dword v[2:3], v0", "flat_load_dword v4, v[2:3]"))
        .is_silent();
    kernel(Target::GFX1100, &format!("{zero} / {load} / {{{{s_waitcnt 0|}}}} / {load}"))
        .fires(Sync, "loading v1");
}

#[test]
fn only_another_load_may_use_the_other_half_of_a_pending_result() {
    let (low, wait) = ("global_load_d16_b16 v1, v0, s[0:1]", "{{s_waitcnt vmcnt(0)|}}");
    kernel(Target::GFX1100, &format!("{low} / {wait} / v_mov_b16 v1.h, 0")).fires(Sync, "loading v1");
    kernel(Target::GFX1100, &format!("{low} / {wait} / global_load_d16_hi_b16 v1, v0, s[0:1]")).is_silent();
}

#[test]
fn the_stack_is_not_freed_while_a_store_to_it_is_outstanding() {
    let frees = "s_nop 0 / s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)";
    kernel(Target::GFX1100, &format!("{{{{{STORE}|scratch_store_b32 off, v0, off}}}} / {frees}"))
        .fires(Sync, "frees the stack");
}

#[test]
fn overwriting_a_pending_result_needs_a_wait() {
    kernel(Target::GFX942, &format!("{LOAD} / {{{{s_waitcnt 0|}}}} / v_mov_b32 v1, 0"))
        .fires(Sync, "loading v1");
    kernel(Target::GFX1201, &format!("{LOAD} / {{{{s_wait_loadcnt 0|}}}} / {LOAD}")).fires(Sync, "loadcnt");
    kernel(Target::GFX1100, &format!("{LOAD} / {LOAD}")).is_silent();
}

#[test]
fn loads_stay_pending_round_loops_and_on_the_shorter_path() {
    let again = "s_cmp_eq_u32 s2, 0 / s_cbranch_scc0";
    kernel(Target::GFX942, &format!("top: {{{{s_waitcnt 0|}}}} / {USE} / {LOAD} / {again} top"))
        .fires(Sync, "loading v1");
    kernel(
        Target::GFX942,
        &format!("{LOAD} / {again} join / {STORE} / join: s_waitcnt vmcnt({{{{0|1}}}}) / {USE}"),
    )
    .fires(Sync, "vmcnt <= 0");
}

#[test]
fn a_branch_on_an_exec_that_cannot_be_empty_skips_no_wait() {
    let narrowing = "{{s_nop 0|s_and_b64 exec, exec, s[0:1]}}";
    for branch in ["s_cbranch_execz join", "s_cbranch_execnz wait / s_branch join"] {
        kernel(Target::GFX942, &format!("{narrowing} / {LOAD} / {branch} / wait: s_waitcnt 0 / join: {USE}"))
            .fires(Sync, "loading v1");
    }
}

/// An if-else whose arms both wait, laid out as LLVM does: `first` may skip one arm, and `second` the other.
fn if_else(first: &str, second: &str) -> String {
    format!(
        "{LOAD} / {first} flow / s_waitcnt 0 / s_mov_b64 s[8:9], 0
         flow: {second} join / s_waitcnt 0 / join: {USE}"
    )
}

#[test]
fn no_path_skips_both_arms_of_a_uniform_if_else() {
    let first = "s_mov_b64 s[8:9], {{-1|s[0:1]}} / s_cmp_eq_u32 s2, 0 / s_cbranch_scc1";
    for second in [
        "s_andn2_b64 vcc, exec, s[8:9] / s_cbranch_vccnz",
        "s_and_b64 vcc, exec, s[8:9] / s_branch test / test: s_cbranch_vccz",
        "s_xor_b64 s[8:9], s[8:9], -1 / s_cmp_lg_u64 s[8:9], 0 / s_cbranch_scc1",
    ] {
        kernel(Target::GFX942, &if_else(first, second)).fires(Sync, "loading v1");
    }
}

#[test]
fn a_flag_that_is_overwritten_or_skips_the_wait_excuses_nothing() {
    for change in ["s_mov_b32 s9, s2", "s_mov_b64 s[8:9], 0"] {
        let second = format!("{{{{|{change}}}}} / s_andn2_b64 vcc, exec, s[8:9] / s_cbranch_vccnz");
        kernel(
            Target::GFX942,
            &if_else("s_mov_b64 s[8:9], -1 / s_cmp_eq_u32 s2, 0 / s_cbranch_scc1", &second),
        )
        .fires(Sync, "loading v1");
    }
}

#[test]
fn no_path_skips_both_arms_of_a_divergent_if_else() {
    for narrowing in [
        "s_and_saveexec_b64 s[8:9], s[0:1]",
        "s_or_b64 exec, exec, s[0:1] / s_mov_b64 s[8:9], exec / s_and_b64 exec, exec, s[0:1]",
    ] {
        let first = format!("{narrowing} / s_xor_b64 s[8:9], exec, {{{{s[8:9]|s[0:1]}}}} / s_cbranch_execz");
        for second in [
            "s_andn2_saveexec_b64 s[8:9], s[8:9] / s_cbranch_execz",
            "s_or_saveexec_b64 s[8:9], s[8:9] / s_xor_b64 exec, exec, s[8:9] / s_cbranch_execz",
        ] {
            kernel(Target::GFX942, &if_else(&first, second)).fires(Sync, "loading v1");
        }
    }
}

#[test]
fn no_load_is_pending_across_a_call_or_a_return() {
    kernel(Target::GFX942, &format!("{LOAD} / {}", call("f")))
        .and_local("f", &format!("{{{{s_waitcnt 0|}}}} / {RETURN}"))
        .fires(Sync, "s_swappc_b64");
    module(Target::GFX942, "")
        .and_global("f", &format!("{LOAD} / {{{{s_waitcnt 0|}}}} / {RETURN}"))
        .fires(Sync, "s_setpc_b64");
}

#[test]
fn sources_stay_intact_until_they_are_translated() {
    kernel(Target::GFX1250, &format!("{STORE} / {{{{s_wait_xcnt 0|}}}} / v_mov_b32 v0, 0"))
        .fires(Sync, "xcnt");
    kernel(Target::GFX1250, &format!("{LOAD} / s_wait_loadcnt 0 / v_mov_b32 v0, 0")).is_silent();
    kernel(Target::GFX1250, &format!("{STORE} / global_load_b32 v0, v0, s[0:1]")).is_silent();
    kernel(Target::GFX1250, &format!("{STORE} / {{{{s_wait_xcnt 0|}}}} / ds_load_b32 v0, v0"))
        .fires(Sync, "xcnt");
}

#[test]
fn an_atomic_is_not_replayed_with_earlier_accesses() {
    kernel(
        Target::GFX1250,
        &format!("{STORE} / {{{{s_wait_xcnt 0|}}}} / global_atomic_add_u32 v0, v0, s[0:1]"),
    )
    .fires(Sync, "global_atomic_add_u32 runs while");
}

#[test]
fn a_run_of_atomics_waits_for_translation_only_once() {
    let atomic = "global_atomic_add_u32 v0, v0, s[0:1]";
    kernel(Target::GFX1250, &format!("{STORE} / {{{{s_wait_xcnt 0|}}}} / {atomic} / {atomic}"))
        .fires(Sync, "xcnt");
}

#[test]
fn a_store_may_read_the_half_that_is_not_being_loaded() {
    let code = "v_mov_b32 v1, 0 / global_load_d16_u8 v1, v0, s[0:1]
                {{global_store_d16_hi_b8|global_store_b8}} v0, v1, s[0:1]";
    kernel(Target::GFX1201, code).fires(Sync, "may still be loading v1.l");
}

#[test]
fn only_llvm_asks_for_xcnt_outside_its_replay_mode() {
    let only_llvm_asks = |field, value| {
        let mode = format!("s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, {field}), {value}");
        kernel(Target::GFX1250, &format!("{mode} / {STORE} / {{{{s_wait_xcnt 0|}}}} / v_mov_b32 v0, 0"))
            .fires(Sync, "xcnt")
            .only_llvm_asks
    };
    assert!(!only_llvm_asks("25, 1", 1));
    assert!(only_llvm_asks("25, 1", 0));
    assert!(only_llvm_asks("0, 2", 1));
}

#[test]
fn a_wait_on_a_barrier_delivers_the_scc_of_its_signal() {
    for target in [Target::GFX1201, Target::GFX1250] {
        for wait in ["{{s_barrier_wait -1|}}", "s_barrier_wait {{0xffff|1}}", "{{s_wait_kmcnt 0|}}"] {
            kernel(target, &format!("s_barrier_signal_isfirst -1 / {wait} / s_cselect_b32 s4, 1, 0"))
                .fires(Sync, "loading scc");
        }
    }
    let load = "s_load_b32 s4, s[0:1], 0 / s_barrier_signal_isfirst -1 / s_barrier_wait -1";
    kernel(Target::GFX1201, &format!("{load} / {{{{s_wait_kmcnt 0|}}}} / s_mov_b32 s5, s4"))
        .fires(Sync, "loading s4");
}

#[test]
fn a_barrier_publishes_what_a_fence_asks_for() {
    let ir = |fence| {
        format!(
            "declare void @llvm.amdgcn.s.barrier() / define amdgpu_kernel void @k() {{ / {fence} / call void @llvm.amdgcn.s.barrier() / ret void / }}"
        )
    };
    let (fenced, bare) = (ir("fence syncscope(\"workgroup\") release"), ir(""));
    let lds = kernel(Target::GFX942, "ds_write_b32 v0, v0 / {{s_waitcnt lgkmcnt(0)|}} / s_barrier");
    lds.clone().knowing(&bare).is_silent();
    lds.knowing(&fenced).fires(Sync, "must publish ds_write_b32");
    kernel(Target::GFX942, &format!("{STORE} / s_barrier")).knowing(&fenced).is_silent();
    kernel(Target::GFX1100, &format!("{STORE} / {{{{s_waitcnt_vscnt null, 0|}}}} / s_barrier"))
        .knowing(&fenced)
        .fires(Sync, "vscnt");
}

#[test]
fn a_load_in_inline_asm_is_the_users_to_wait_for() {
    let in_asm = |inst| format!(";;#ASMSTART / {inst} / ;;#ASMEND");
    let wait = "{{s_waitcnt 0|}}";
    assert!(
        kernel(Target::GFX942, &format!("{} / {wait} / {USE}", in_asm(LOAD)))
            .fires(Sync, "the user's")
            .is_users
    );
    assert!(
        !kernel(Target::GFX942, &format!("{LOAD} / {wait} / {}", in_asm(USE)))
            .fires(Sync, "loading v1")
            .is_users
    );
}
