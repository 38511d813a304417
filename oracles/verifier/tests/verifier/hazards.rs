//! Gaps between instructions. The reference data holds every matrix instruction's figures.

use wavecheck_findings::Kind::Sync;
use wavecheck_isa::Target;

use crate::{Fixture, module};

const MFMA: &str = "v_mfma_f32_16x16x16f16 a[0:3], v[0:1], v[2:3], a[4:7]";
const WMMA: &str = "v_wmma_f32_16x16x32_f16 v[0:7], v[8:15], v[16:23], v[0:7]";

const FROM_A_COMPILER: &str = ".section .AMDGPU.config";

/// Code that starts with every register defined, as a shader does.
fn code(target: Target, body: &str) -> Fixture {
    module(target, &format!("{body} / s_endpgm / "))
}

#[test]
fn each_gap_is_needed_and_enough() {
    let cases = [
        (Target::GFX90A, "v_readfirstlane_b32 s0, v0", 5, "global_load_dword v1, v2, s[0:1]"),
        (Target::GFX90A, "v_mov_b32 v0, 0", 2, "v_mov_b32 v1, v0 row_shr:1"),
        (Target::GFX90A, "v_cmpx_eq_u32 vcc, 0, v0", 5, "v_mov_b32 v1, v2 row_shr:1"),
        (Target::GFX90A, "v_cmp_eq_u32 vcc, 0, v0", 4, "v_div_fmas_f32 v0, v1, v2, v3"),
        (Target::GFX90A, "v_readfirstlane_b32 s0, v0", 4, "v_readlane_b32 s1, v1, s0"),
        (Target::GFX90A, "s_mov_b32 m0, 0", 1, "s_movrels_b32 s0, s1"),
        (Target::GFX90A, "s_setreg_b32 hwreg(HW_REG_MODE), s0", 2, "s_getreg_b32 s1, hwreg(HW_REG_MODE)"),
        (Target::GFX90A, "global_store_dwordx4 v0, v[4:7], s[0:1]", 1, "v_mov_b32 v6, 0"),
        (Target::GFX942, "global_store_dwordx4 v0, v[4:7], s[0:1]", 2, "v_mov_b32 v6, 0"),
        (Target::GFX90A, "v_dot4_u32_u8 v0, v1, v2, v3", 3, "v_mov_b32 v4, v0"),
        (Target::GFX942, "v_cmp_eq_u32 vcc, 0, v0", 2, "v_cndmask_b32 v0, v1, v2, vcc"),
        (Target::GFX942, "v_mov_b32 v0, 0", 1, "v_readfirstlane_b32 s0, v0"),
        (Target::GFX942, "v_exp_f32 v0, v1", 1, "v_mov_b32 v2, v0"),
        (Target::GFX942, "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1", 1, "v_mov_b32 v2, v0"),
        (Target::GFX950, "v_mov_b32 v0, 0", 2, "v_permlane32_swap_b32 v0, v1"),
        (Target::GFX908, MFMA, 10, "v_accvgpr_read_b32 v9, a1"),
        (Target::GFX908, "v_accvgpr_write_b32 a0, v0", 3, "v_accvgpr_read_b32 v9, a0"),
        (Target::GFX90A, MFMA, 11, "v_accvgpr_read_b32 v9, a1"),
        (Target::GFX942, MFMA, 3, "v_accvgpr_write_b32 a5, 0"),
        (Target::GFX942, "v_mov_b32 v1, 0", 2, MFMA),
        (Target::GFX90A, "v_mfma_f64_4x4x4f64 v[2:3], v[4:5], v[6:7], 0", 2, "v_fma_f64 v[8:9], 0, 0, 0"),
        (Target::GFX908, "v_cmpx_eq_u32 vcc, 0, v0", 4, "v_accvgpr_write_b32 a0, v2"),
        (Target::GFX908, "v_cmp_eq_u32 vcc, 0, v0", 5, "v_mov_b32 v1, src_vccz"),
        (Target::GFX908, "s_mov_b32 m0, 0", 1, "s_sendmsg sendmsg(MSG_INTERRUPT)"),
        (Target::GFX90A, "v_mov_b32 v1, 0", 2, "v_mov_b32 v1, v0 row_shr:1"),
        (Target::GFX942, "v_exp_f32 v0, v1", 1, "v_fmac_f32 v0, v2, v3"),
        (Target::GFX942, "v_cvt_sr_fp8_f32 v0, v1, v2 op_sel:[0,0,1,0]", 1, "v_mov_b32 v2, v0"),
        (Target::GFX942, "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1", 1, "v_mov_b32_sdwa v0, v1 dst_sel:BYTE_2"),
        (Target::GFX1250, "v_mov_b32 v0, 0", 2, "s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE), 0"),
        (Target::GFX1250, WMMA, 4, "v_dual_mov_b32 v30, v31 :: v_dual_mov_b32 v9, v32"),
        (Target::GFX1250, WMMA, 4, "v_exp_f32 v30, v7"),
        (Target::GFX1250, "v_exp_f32 v0, v1", 1, "v_dual_mov_b32 v2, v3 :: v_dual_mov_b32 v5, v0"),
        (Target::GFX1250, WMMA, 4, "v_mov_b32 v30, v7"),
        (Target::GFX1250, WMMA, 4, "v_mov_b32 v8, 0"),
        (Target::GFX1250, WMMA, 5, "v_wmma_f32_16x16x32_f16 v[24:31], v[0:7], v[16:23], v[24:31]"),
        (Target::GFX1250, "v_exp_f32 v0, v1", 1, "v_mov_b32 v2, v0"),
    ];
    for (target, earlier, gap, later) in cases {
        let filler = "v_nop / ".repeat(gap - 1);
        code(target, &format!("{earlier} / {filler}{{{{v_nop|}}}} / {later}"))
            .fires(Sync, &format!("needs {gap} "));
    }
}

#[test]
fn a_gap_that_meets_the_guide_is_only_llvms_to_ask_for() {
    let (add, compare) = ("v_add_co_u32 v0, s[0:1], v1, v2", "v_cmp_eq_u32 vcc, 0, v0");
    let (small, small_f32) =
        ("v_mfma_f32_4x4x4f16 a[0:3], v[0:1], v[2:3], a[0:3]", "v_mfma_f32_4x4x1f32 a[0:3], v0, v1, a[0:3]");
    let fp8 = WMMA.replace("32_f16", "64_fp8_fp8");
    // Each case has the guide's figure, and then LLVM's.
    let cases = [
        (Target::GFX942, add, 0, 2, "v_addc_co_u32 v3, vcc, 0, v4, s[0:1]"),
        (Target::GFX942, add, 2, 2, "v_addc_co_u32 v3, vcc, s0, v4, s[2:3]"),
        (Target::GFX950, compare, 0, 2, "v_subb_co_u32 v3, vcc, 0, v4, vcc"),
        (Target::GFX942, compare, 0, 2, "v_cndmask_b32 v0, v1, v2, vcc"),
        (Target::GFX942, compare, 2, 2, "v_mov_b32 v0, vcc_lo"),
        (Target::GFX942, compare, 4, 4, "v_div_fmas_f32 v0, v1, v2, v3"),
        (Target::GFX942, "v_mov_b32 v0, 0", 1, 1, "v_readlane_b32 s0, v0, 0"),
        (Target::GFX942, "v_mov_b32 v0, 0", 0, 1, "v_readfirstlane_b32 s0, v0"),
        (Target::GFX942, "v_exp_f32 v0, v1", 1, 1, "v_readfirstlane_b32 s0, v0"),
        (Target::GFX942, "v_mov_b32_sdwa v0, v1 dst_sel:WORD_0", 0, 1, "v_mov_b32 v2, v0"),
        (Target::GFX942, "v_mov_b32_sdwa v0, v1 dst_sel:WORD_1", 1, 1, "v_mov_b32 v2, v0"),
        (Target::GFX90A, MFMA, 11, 11, "ds_read_b32 a0, v9"),
        (Target::GFX942, MFMA, 0, 7, "ds_read_b32 a0, v9"),
        (Target::GFX942, MFMA, 7, 7, "ds_write_b32 v9, a0"),
        (Target::GFX942, MFMA, 0, 3, "ds_read_b32 a4, v9"),
        (Target::GFX942, small_f32, 0, 2, small),
        (Target::GFX942, small, 2, 2, small),
        (Target::GFX908, "v_accvgpr_read_b32 v1, a0", 0, 2, "ds_write_b32 v9, v1"),
        (Target::GFX1250, &fp8, 1, 4, "v_mov_b32 v30, v7"),
    ];
    for (target, earlier, guide, llvm, later) in cases {
        for gap in 0..=llvm {
            let found =
                code(target, &format!("{earlier} / {}{later}", "v_nop / ".repeat(gap))).violations(false);
            let marks: Vec<_> = found.iter().map(|violation| violation.only_llvm_asks).collect();
            assert_eq!(
                marks,
                Vec::from_iter((gap < llvm).then_some(gap >= guide)),
                "{earlier}, {gap}, {later}"
            );
        }
    }
    code(Target::GFX942, &format!("{compare} / {{{{s_nop 1|}}}} / v_addc_co_u32 v3, vcc, 0, v4, vcc"))
        .fires(Sync, "but has 0; that is LLVM's figure, and section 4.5 of the CDNA3 guide asks for 0");
}

#[test]
fn later_versions_of_llvm_set_their_own_wmma_gaps() {
    let triple = ".amdgcn_target \"{{amdgpu12.50-amd-amdhsa-unknown|amdgcn-amd-amdhsa-}}-gfx1250\"";
    let wmma = WMMA.replace("32_f16", "64_fp8_fp8");
    code(Target::GFX1250, &format!("{triple} / {wmma} / v_nop / v_mov_b32 v30, v7")).fires(Sync, "needs 4");
}

#[test]
fn a_wmma_that_adds_to_a_result_in_place_takes_over_its_gap_but_not_that_of_its_inputs() {
    let dense = "v_wmma_f16_16x16x128_bf8_bf8 v[24:27], v[40:55], v[40:55], v[24:27]";
    let pair = |result: &str, access: &str| {
        let sparse = format!("v_swmmac_f16_16x16x64_f16 {result}, v[16:23], v[0:15], v33");
        code(Target::GFX1250, &format!("{dense} / {sparse} / v_nop / v_nop / {access}"))
    };
    pair("{{v[24:27]|v[28:31]}}", "v_mov_b32 v60, v26").fires(Sync, "needs 4");
    pair("v[24:27]", "v_mov_b32 {{v26|v40}}, 0").fires(Sync, "needs 4");
}

#[test]
fn s_nop_fills_gaps_only_on_gfx9() {
    code(Target::GFX90A, &format!("{MFMA} / s_nop {{{{10|9}}}} / v_accvgpr_read_b32 v9, a1"))
        .fires(Sync, "but has 10");
    code(Target::GFX1250, "v_exp_f32 v0, v1 / {{v_nop|s_nop 7}} / v_mov_b32 v2, v0").fires(Sync, "but has 0");
}

#[test]
fn v_nop_does_not_part_v_cmpx_from_v_permlane() {
    code(Target::GFX1100, "v_cmpx_eq_u32 0, v0 / {{v_mov_b32 v2, v2|v_nop}} / v_permlane64_b32 v1, v2")
        .fires(Sync, "other than v_nop");
}

#[test]
fn what_llvm_22_leaves_unguarded_in_ordinary_code_is_let_off_in_a_compilers_output() {
    let rounding = "v_mov_b32 v0, 0 / s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 2, 2), 0".into();
    for body in [format!("{WMMA} / v_dual_mov_b32 v30, v31 :: v_dual_mov_b32 v9, v32"), rounding] {
        code(Target::GFX1250, &body).and(&format!("{{{{{FROM_A_COMPILER}|}}}}")).fires(Sync, "but has 0");
    }
}

#[test]
fn a_branch_on_an_exec_that_cannot_be_empty_is_no_path() {
    let narrowing = "{{s_nop 0|s_and_b64 exec, exec, s[0:1]}} / s_nop 7";
    let paths = "v_mov_b32 v0, 0 / s_cbranch_execz join / s_nop 7 / join: v_mov_b32 v1, v0 row_shr:1";
    code(Target::GFX90A, &format!("{narrowing} / {paths}")).fires(Sync, "across a branch");
}

#[test]
fn the_shortest_path_counts() {
    let paths =
        "v_mov_b32 v0, 0 / s_cbranch_scc0 join / s_nop 7 / join: {{s_nop 0|}} / v_mov_b32 v1, v0 row_shr:1";
    code(Target::GFX90A, paths).fires(Sync, "but has 1");
    code(
        Target::GFX90A,
        "top: v_mov_b32 v1, v0 row_shr:1 / v_mov_b32 v0, 0 / {{s_nop 0|}} / s_cbranch_scc0 top",
    )
    .fires(Sync, "but has 1");
}

#[test]
fn probes_need_no_gaps_and_real_asm_is_the_users() {
    let in_asm =
        |body| code(Target::GFX942, &format!("{MFMA} / {{{{s_nop 6|}}}} / ;;#ASMSTART / {body} / ;;#ASMEND"));
    in_asm("; wavecheck.probe.1 1, in a32 a0").is_silent();
    assert!(in_asm("v_accvgpr_read_b32 v9, a0").fires(Sync, "the user's").is_users);
}

#[test]
fn a_rewritten_sgpr_needs_s_wait_alu_on_gfx1201() {
    let rewritten = |write, wait| {
        code(
            Target::GFX1201,
            &format!(
                "s_wait_alu 0 / v_mov_b32 v0, s1 / {write} / {{{{s_wait_alu {wait}(0)|}}}} / v_mov_b32 v1, s0"
            ),
        )
    };
    rewritten("s_mov_b32 s0, 0", "depctr_sa_sdst").fires(Sync, "s_wait_alu");
    rewritten("v_readfirstlane_b32 s0, v0", "depctr_va_sdst").fires(Sync, "s_wait_alu");
    rewritten("s_mov_b32 s2, 0", "depctr_sa_sdst").is_silent();
    let unguarded =
        ";;#ASMSTART / s_wait_alu 0 / ;;#ASMEND / v_mov_b32 v0, s0 / s_mov_b32 s0, 0 / v_mov_b32 v1, s0";
    // LLVM 19, which never waits, writes metadata but no symbols for register counts.
    code(Target::GFX1201, unguarded)
        .and(FROM_A_COMPILER)
        .and("{{|.set f.num_vgpr, 2}}")
        .fires(Sync, "s_wait_alu");
}

#[test]
fn only_the_latest_write_to_vcc_needs_s_wait_alu() {
    let halves = |low, high| {
        let text = format!(
            "v_mov_b32 v0, {low} / v_readfirstlane_b32 {low}, v0 / s_mov_b32 {high}, 0 / s_wait_alu depctr_sa_sdst(0) \
             / {{{{s_wait_alu 0|}}}} / v_mov_b32 v1, {low}"
        );
        code(Target::GFX1201, &text)
    };
    halves("s0", "s1").fires(Sync, "s_wait_alu");
    halves("vcc_lo", "vcc_hi").is_silent();
}
