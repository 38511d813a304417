//! Errata, the hazards that need a wait on the ALU, and the prologue for preloaded arguments.

use wavecheck_findings::Rule;
use wavecheck_isa::Target;

use crate::{Fixture, RETURN, call, kernel, kernel_with, module};

/// Code that starts with every register defined, as a shader does.
fn code(target: Target, body: &str) -> Fixture {
    module(target, &format!("{body} / s_endpgm"))
}

/// The same in wave64, which a descriptor elsewhere in the file declares.
fn wave64(body: &str) -> Fixture {
    kernel_with(Target::GFX1100, "", &["wavefront_size32 0"])
        .and_local("shader", &format!("{body} / s_endpgm"))
}

#[test]
fn each_erratum_is_met_only_on_its_targets() {
    let f64_mfma = "v_mfma_f64_4x4x4f64 v[2:3], v[4:5], v[6:7], v[2:3]";
    let store = "{{s_nop 0|}} / global_store_dword v8, v9, s[0:1]";
    let (wait, arrive) = ("s_wait_alu depctr_vm_vsrc(0)", "ds_atomic_async_barrier_arrive_b64 v0");
    let cases = [
        (
            Target::GFX1100,
            Some(Target::GFX1201),
            Rule::Mad64Overlap,
            "v_mad_u64_u32 v[{{4:5|0:1}}], null, v1, v2, 0".into(),
        ),
        (
            Target::GFX942,
            Some(Target::GFX950),
            Rule::ShortFp8Conversion,
            "v_cvt_f32_fp8{{_sdwa v0, v1 src0_sel:BYTE_0|_e32 v0, v1}}".into(),
        ),
        (
            Target::GFX942,
            Some(Target::GFX1100),
            Rule::NegativeScratchOffset,
            "scratch_store_dword off, v0, s2 offset:{{4|-4}}".into(),
        ),
        (
            Target::GFX908,
            Some(Target::GFX90A),
            Rule::MfmaConstantAccumulator,
            "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, {{a[0:3]|0}}".into(),
        ),
        (
            Target::GFX942,
            Some(Target::GFX90A),
            Rule::DotOpSel,
            "v_dot2_f32_f16 v0, v1, v2, v3 {{|op_sel:[1,0,0]}}".into(),
        ),
        (
            Target::GFX1250,
            None,
            Rule::WideReadOfScratchBase,
            "s_mov_b64 s[0:1], src_flat_scratch_base_{{lo|hi}}".into(),
        ),
        (
            Target::GFX1100,
            Some(Target::GFX1250),
            Rule::DeallocationWithoutNop,
            "v_nop / {{s_nop 0|}} / s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)".into(),
        ),
        (
            Target::GFX1250,
            Some(Target::GFX1201),
            Rule::StatusReadWithoutWait,
            "v_nop / {{s_wait_alu 0|}} / s_getreg_b32 s0, hwreg(HW_REG_WAVE_STATUS)".into(),
        ),
        (
            Target::GFX1250,
            None,
            Rule::BarrierArrivalWithoutWait,
            format!("v_nop / {{{{{wait}|}}}} / {arrive} / {wait}"),
        ),
        (
            Target::GFX1250,
            None,
            Rule::BarrierArrivalWithoutWait,
            format!("v_nop / {wait} / {arrive} / {{{{{wait}|}}}}"),
        ),
        (
            Target::GFX90A,
            Some(Target::GFX942),
            Rule::HiddenResult,
            format!("v_mov_b32 v9, 0 / {f64_mfma} / {store}"),
        ),
        (
            Target::GFX908,
            Some(Target::GFX90A),
            Rule::HiddenResult,
            format!("v_mov_b32 v9, 0 / v_accvgpr_write_b32 a0, v1 / {store}"),
        ),
    ];
    for (target, unaffected, rule, body) in cases {
        code(target, &body).breaks(rule);
        unaffected.into_iter().for_each(|target| code(target, &body).is_silent());
    }
}

#[test]
fn a_shift_by_the_last_vgpr_counts_in_callees_too() {
    let shift = "v_lshlrev_b64 v[2:3], v39, v[4:5]";
    let sizes = ["next_free_vgpr {{41|40}}", "accum_offset {{44|40}}"];
    kernel_with(Target::GFX90A, shift, &sizes).breaks(Rule::Shift64ByLastVgpr);
    kernel_with(Target::GFX942, shift, &sizes).is_silent();
    kernel_with(Target::GFX90A, &format!("s_mov_b32 s32, 0 / {}", call("f")), &sizes)
        .and_local("f", &format!("{shift} / {RETURN}"))
        .breaks(Rule::Shift64ByLastVgpr);
}

#[test]
fn a_wave32_kernel_on_gfx1100_starts_with_sixteen_sgprs() {
    let starting = |body| {
        kernel_with(Target::GFX1100, body, &["user_sgpr_count {{15|14}}"]).breaks(Rule::TooFewInitialSgprs)
    };
    assert!(!starting("v_mov_b32 v1, s0").only_llvm_asks);
    assert!(starting("v_mov_b32 v1, 0").only_llvm_asks);
    kernel_with(Target::GFX1100, "", &["user_sgpr_count 2", "wavefront_size32 0"]).is_silent();
}

#[test]
fn a_transcendental_result_on_gfx1100_needs_distance_or_a_wait() {
    let between =
        |filler: &str| code(Target::GFX1100, &format!("v_exp_f32 v0, v1 / {filler} / v_fmac_f32 v0, v2, v3"));
    for filler in [
        "v_nop / v_nop / v_nop / v_nop / v_nop / {{v_nop|}}",
        "v_exp_f32 v4, v1 / {{v_exp_f32 v5, v1|v_nop}}",
        "s_waitcnt_depctr depctr_va_vdst({{0|1}})",
        "{{ds_store_b32 v1, v1|s_nop 7}}",
    ] {
        between(filler).breaks(Rule::ResultWithoutWaitAlu);
    }
    code(Target::GFX1100, "v_log_f16 v0.l, v0.l / v_log_f16 v0.h, v0.{{h|l}}")
        .breaks(Rule::ResultWithoutWaitAlu);
}

#[test]
fn a_rewritten_mask_needs_a_wait_in_wave64() {
    let rewritten = |write: &str, wait: &str| {
        format!(
            "v_cndmask_b32 v0, v1, v2, vcc / {write} / {{{{s_waitcnt_depctr {wait}(0)|}}}} / s_bcnt1_i32_b64 s0, vcc"
        )
    };
    wave64(&rewritten("v_cmp_eq_u32 vcc, 0, v0", "depctr_va_vcc")).breaks(Rule::MaskReadWithoutWait);
    wave64(&rewritten("s_mov_b64 vcc, 0", "depctr_sa_sdst")).breaks(Rule::MaskReadWithoutWait);
    wave64("v_mov_b32 v0, s2 / s_mov_b64 s[2:3], 0 / v_mov_b32 v0, s2").is_silent();
    code(Target::GFX1100, "v_cndmask_b32 v0, v1, v2, vcc_lo / s_mov_b32 vcc_lo, 0 / s_mov_b32 s0, vcc_lo")
        .is_silent();
}

#[test]
fn results_from_both_sides_of_a_write_to_exec_need_a_wait_in_wave64() {
    let sequence = |between: &str, before_use: &str| {
        format!(
            "v_mov_b32 v0, 0 / s_mov_b64 exec, s[0:1] / {between} / v_mov_b32 v1, 0 / {before_use} / v_add_f32 v2, v0, v1"
        )
    };
    for (between, before_use) in [
        ("", "{{s_waitcnt_depctr depctr_va_vdst(0)|}}"),
        ("v_nop / v_nop / {{v_nop|}}", ""),
        ("s_cbranch_scc0 join / v_nop / join:", "v_nop / v_nop / v_nop / v_nop / {{v_nop|}}"),
    ] {
        wave64(&sequence(between, before_use)).breaks(Rule::PartialForwarding);
    }
}

#[test]
fn gfx1201_guards_scalar_readers_and_other_functions() {
    let wait = "{{s_wait_alu depctr_sa_sdst(0)|}}";
    code(Target::GFX1201, &format!("v_mov_b32 v0, s1 / s_mov_b32 s0, 0 / {wait} / s_mov_b32 s2, s0"))
        .breaks(Rule::SgprReadWithoutWaitAlu);
    module(Target::GFX1201, "")
        .and_global("f", &format!("s_mov_b32 s0, 0 / {wait} / {RETURN}"))
        .breaks(Rule::SgprWritePendingAtCall);
    kernel(Target::GFX1201, "s_mov_b32 s4, 0 / s_mov_b32 s5, s4").is_silent();
}

#[test]
fn changes_to_the_waves_state_need_room() {
    let mode = "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE), 0";
    code(Target::GFX1250, &format!("{mode} / {{{{s_nop 0|}}}} / s_set_vgpr_msb 0"))
        .breaks(Rule::InstructionGap);
    code(Target::GFX1201, "s_setprio 1 / {{s_nop 0|}} / s_getreg_b32 s0, hwreg(HW_REG_WAVE_STATE_PRIV)")
        .breaks(Rule::InstructionGap);
    code(Target::GFX1250, "s_mov_b32 s{{101|102}}, 0 / s_mov_b32 s0, src_flat_scratch_base_lo")
        .breaks(Rule::ResultWithoutWaitAlu);
}

#[test]
fn a_clause_keeps_its_sources_if_it_may_be_replayed() {
    let clause = "s_load_dword s4, s[0:1], 0 / {{s_nop 0|}} / s_load_dwordx2 s[0:1], s[0:1], 8";
    let with_xnack = |sign: &str| {
        kernel(Target::GFX90A, clause).and(&format!(".amdgcn_target \"amdgcn-amd-amdhsa--gfx90a{sign}\""))
    };
    assert!(!with_xnack(":xnack+").breaks(Rule::ClauseOverwritesSource).only_llvm_asks);
    assert!(with_xnack("").breaks(Rule::ClauseOverwritesSource).only_llvm_asks);
    with_xnack(":xnack-").is_silent();
}

#[test]
fn the_prologue_loads_what_firmware_would_and_joins_its_entry() {
    let preloading = |load: &str, wait: &str, padding: &str| {
        let body = format!(
            "s_load_dwordx2 s[2:3], s[0:1], {load} / {wait} / s_branch entry / {padding} / entry: s_nop 0"
        );
        kernel_with(
            Target::GFX942,
            &body,
            &["user_sgpr_kernarg_preload_length 2", "user_sgpr_kernarg_preload_offset 1"],
        )
    };
    let (wait, padding) = ("s_waitcnt lgkmcnt(0)", ".p2align 8");
    preloading("{{4|0}}", wait, padding).breaks(Rule::PreloadPrologue);
    preloading("4", "{{s_waitcnt lgkmcnt(0)|}}", padding).breaks(Rule::PreloadPrologue);
    preloading("4", wait, ".p2align {{8|7}}").breaks(Rule::PreloadEntry);
    kernel_with(
        Target::GFX942,
        "{{s_trap 2|s_endpgm}} / .p2align 8 / s_nop 0",
        &["user_sgpr_kernarg_preload_length 2"],
    )
    .breaks(Rule::PreloadPrologue);
}

#[test]
fn with_no_os_the_prologue_skips_the_size_of_the_launch() {
    let body = "k: s_load_dword s8, s[4:5], {{0x24|0}} / s_waitcnt lgkmcnt(0) / s_branch entry / .p2align 8 / entry: s_endpgm";
    let source = "target triple = \"amdgcn--\" / define amdgpu_kernel void @k(i32 inreg %n) { / ret void / }";
    module(Target::GFX942, body).knowing(source).breaks(Rule::PreloadPrologue);
}
