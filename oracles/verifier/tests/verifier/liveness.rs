//! Uses of what cannot have been defined.

use wavecheck_findings::Kind::Liveness;
use wavecheck_isa::Target;

use crate::{kernel, kernel_with};

const STORE_V1: &str = "global_store_dword v0, v1, s[0:1]";

#[test]
fn a_kernel_starts_with_only_what_its_descriptor_asks_for() {
    kernel(Target::GFX942, "global_store_dword v0, {{v0|v1}}, s[0:1]")
        .fires(Liveness, "v1, which nothing has written");
    kernel_with(Target::GFX908, STORE_V1, &["system_vgpr_workitem_id {{1|0}}"]).fires(Liveness, "v1");
    kernel_with(
        Target::GFX942,
        &format!("v_mov_b32 v1, s3 / {STORE_V1}"),
        &["system_sgpr_workgroup_id_y {{1|0}}"],
    )
    .fires(Liveness, "s3");
}

#[test]
fn each_part_of_a_tuple_counts() {
    kernel(Target::GFX942, "v_mov_b32 v2, 0 / {{v_mov_b32 v3, 0|}} / global_store_dword v[2:3], v0, off")
        .fires(Liveness, "the address");
}

#[test]
fn a_back_edge_does_not_excuse_a_missing_initial_value() {
    let body = "{{v_mov_b32 v1, 0|}} / top: v_add_u32 v1, 1, v1 / s_cmp_eq_u32 s2, 0 / s_cbranch_scc0 top";
    kernel(Target::GFX942, &format!("{body} / {STORE_V1}")).fires(Liveness, "v1");
}

#[test]
fn one_defining_path_is_enough() {
    kernel(
        Target::GFX942,
        &format!("s_cmp_eq_u32 s2, 0 / s_cbranch_scc0 skip / v_mov_b32 v1, 0 / skip: {STORE_V1}"),
    )
    .is_silent();
}

#[test]
fn scc_vcc_and_m0_must_be_set() {
    kernel(Target::GFX942, "{{s_cmp_eq_u32 s2, 0|}} / s_cbranch_scc1 end / end:").fires(Liveness, "scc");
    kernel(
        Target::GFX90A,
        &format!("{{{{v_cmp_eq_u32 vcc, 0, v0|}}}} / v_cndmask_b32 v1, 0, v0, vcc / {STORE_V1}"),
    )
    .fires(Liveness, "vcc");
    kernel(Target::GFX1100, "{{s_mov_b32 m0, 0|}} / v_movrels_b32 v1, v0").fires(Liveness, "m0");
    kernel(Target::GFX942, "s_and_saveexec_b64 s[4:5], {{s[0:1]|s[6:7]}}").fires(Liveness, "the new EXEC");
}

#[test]
fn spill_slots_and_lanes_must_be_written() {
    let reload = "scratch_load_dword v1, off, off offset:4 ; 4-byte Folded Reload / s_waitcnt 0";
    kernel(
        Target::GFX942,
        &format!("scratch_store_dword off, v0, off offset:{{{{4|8}}}} / {reload} / {STORE_V1}"),
    )
    .fires(Liveness, "stack slot");
    let lanes = "v_writelane_b32 v5, s2, 1 / v_readlane_b32 s4, v5, {{1|2}} / v_mov_b32 v1, s4";
    kernel(Target::GFX90A, &format!("{lanes} / {STORE_V1}")).fires(Liveness, "v5");
}

#[test]
fn harmless_reads_of_undefined_parts_pass() {
    let bodies = [
        "v_lshlrev_b32 v2, 16, v9 / v_or_b32 v1, v0, v2",
        "v_perm_b32 v1, v9, v0, s2",
        "v_mov_b32 v2, v0 / v_mad_u64_u32 v[4:5], vcc, v0, v0, v[2:3] / v_mov_b32 v1, v4",
        "v_mov_b32 v2, v0 / v_pk_mul_f32 v[4:5], v[2:3], v[2:3] op_sel_hi:[0,0] / v_mov_b32 v1, v5",
        "s_andn2_b64 s[4:5], s[4:5], exec / s_or_b64 s[4:5], s[4:5], s[0:1] / v_cndmask_b32 v1, 0, 1, s[4:5]",
        "v_xor_b32 v1, v9, v9",
        "; implicit-def: $vgpr1",
        ";;#ASMSTART / ; def v1 / ;;#ASMEND",
    ];
    for body in bodies {
        kernel(Target::GFX90A, &format!("{body} / {STORE_V1}")).is_silent();
    }
}

#[test]
fn lanes_outside_a_partial_exec_keep_their_values() {
    let narrowed = "v_mov_b32 v1, 0 / s_and_saveexec_b64 s[4:5], s[0:1] / v_mov_b32 v1, v9";
    kernel(Target::GFX942, &format!("{narrowed} / {{{{s_or_b64 exec, exec, s[4:5]|}}}} / {STORE_V1}"))
        .fires(Liveness, "v9");
}

#[test]
fn the_ir_says_whether_undefined_values_are_meant() {
    let program = |value| {
        format!(
            "define amdgpu_kernel void @k(ptr %p, i32 %x) {{ / {value} / store <2 x i32> %v, ptr %p / ret void / }}"
        )
    };
    let half = "%v = insertelement <2 x i32> poison, i32 %x, i32 0";
    let whole =
        "%h = insertelement <2 x i32> poison, i32 %x, i32 0 / %v = insertelement <2 x i32> %h, i32 %x, i32 1";
    let fixture = kernel(
        Target::GFX942,
        "; implicit-def: $vgpr1 / {{v_mov_b32 v1, 0|}} / global_store_dwordx2 v0, v[0:1], s[0:1]",
    );
    fixture.clone().knowing(&program(half)).is_silent();
    fixture.knowing(&program(whole)).fires(Liveness, "v1");
}

#[test]
fn registers_past_255_follow_the_mode() {
    let body = "s_set_vgpr_msb 0x40 / v_mov_b32 v1, 0 / s_set_vgpr_msb {{0x4004|0x4000}} / global_store_b32 v0, v1, s[0:1]";
    kernel_with(Target::GFX1250, body, &["next_free_vgpr 300"]).fires(Liveness, "v1");
    let paths = "s_cmp_eq_u32 s0, 0 / s_cbranch_scc0 join / s_set_vgpr_msb 0x40 / {{s_set_vgpr_msb 0|}} / join: v_mov_b32 v1, 0";
    kernel(Target::GFX1250, paths).fires(Liveness, "depends on the path");
}

#[test]
fn a_long_branch_must_land_on_its_label_and_spare_live_registers() {
    let branch = |anchor: &str, after: &str| {
        let jump = format!(
            "s_add_u32 s4, s4, (far-{anchor})&4294967295 / s_addc_u32 s5, s5, (far-here)>>32 / s_setpc_b64 s[4:5]"
        );
        kernel(
            Target::GFX942,
            &format!(
                "s_mov_b32 s4, 0 / s_cmp_eq_u32 s2, 0 / s_getpc_b64 s[4:5] / here: {jump} / s_nop 0 / far: {after}"
            ),
        )
    };
    branch("{{here|k}}", "").fires(Liveness, "misses its label");
    branch("here", &format!("v_mov_b32 v1, {{{{s2|s4}}}} / {STORE_V1}"))
        .fires(Liveness, "s4, which s_setpc_b64");
    branch("here", "{{s_cmp_eq_u32 s2, 0|}} / s_cbranch_scc1 k").fires(Liveness, "scc, which s_setpc_b64");
}

#[test]
fn zero_makes_a_product_or_a_mask_of_anything_defined() {
    for operation in ["v_and_b32_e64", "v_mul_lo_u32"] {
        let body =
            format!("s_mov_b32 s4, {{{{0|1}}}} / {operation} v2, v2, s4 / global_store_dword v0, v2, s[0:1]");
        kernel(Target::GFX942, &body).fires(Liveness, "v2");
    }
}
