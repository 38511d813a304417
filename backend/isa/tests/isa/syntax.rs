//! Operands and modifiers, as compilers and users write them.

use wavecheck_isa::{
    Counter, DppControl, Encoding, Half, Inst, InvalidInst, Machine, Opcode, Operand, Reg, Select, Target,
    Waits, parse_body,
};
use wavecheck_testkit::has_tools;

use crate::assembler::{TOOL, assemble, assert_faithful};

const GFX9: &str = "
v_add_f32_e64 v0, -|v1|, neg(2.0) clamp mul:4
v_fma_f64 v[0:1], -v[2:3], 0.15915494309189532, |s[2:3]| div:2
v_cmp_lt_f64_e32 vcc, 0x40450000, v[2:3]
v_cmp_eq_u32 vcc, s0, v1
v_cmpx_ne_u16_e64 s[4:5], v0, -1
v_add_u32_sdwa v0, sext(v1), s2 dst_sel:WORD_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_2 src1_sel:WORD_0
v_cmp_gt_i16_sdwa s[0:1], v1, v2 src0_sel:BYTE_1 src1_sel:DWORD
v_cvt_f32_f16_sdwa v0, -v1 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1
v_mov_b32_dpp v0, v1 quad_perm:[1,0,3,2] row_mask:0xa bank_mask:0x5 bound_ctrl:0
v_add_f32_dpp v0, -v1, |v2| row_bcast:31 row_mask:0xc bank_mask:0xf
v_mov_b32 v0, v1 wave_ror:1
v_mov_b32 v0, v1 row_half_mirror
v_pk_fma_f16 v0, v1, 1.0, v3 op_sel:[1,0,0] op_sel_hi:[0,0,1] neg_lo:[1,0,1] neg_hi:[0,0,1] clamp
v_fma_mixhi_f16 v0, -v1, |v2|, 1.0 op_sel:[1,0,0] op_sel_hi:[1,1,0]
v_add_i16 v0, v1, v2 op_sel:[0,1,1]
v_mad_u16 v0, v1, v2, v3 op_sel:[1,0,0,1]
v_mul_f16_e32 v0, 0x4900, v1
v_mul_f16 v0, 10.5, v1
v_mov_b32 v0, 3.25
s_mov_b64 s[0:1], src_shared_base
s_mov_b32 s0, (1 << 4) + 3 * 2
s_movk_i32 s0, 0xff80
s_mov_b64 [s2,s3], exec
s_load_dwordx2 s[0:1], s[2:3], s4 offset:0x10 glc
s_load_dword s0, s[2:3], -0x8
s_waitcnt vmcnt(35) & lgkmcnt(3)
s_waitcnt 0
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3
s_getreg_b32 s0, hwreg(HW_REG_HW_ID)
s_set_gpr_idx_on s0, gpr_idx(SRC0,DST)
s_sendmsg sendmsg(MSG_INTERRUPT)
ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM,\"01pip\")
ds_swizzle_b32 v0, v1 offset:swizzle(QUAD_PERM,3,2,1,0)
ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST,8,3)
ds_swizzle_b32 v0, v1 offset:swizzle(REVERSE,16)
ds_write2st64_b32 v0, v1, v2 offset0:3 offset1:255
ds_cmpst_rtn_b32 v0, v1, v2, v3 offset:8
buffer_load_dword v0, v[2:3], s[4:7], 0 idxen offen offset:4092
global_load_dword v[2 + 1], v1, s[2:3] offset:-4096
";
const GFX90A: &str = "
global_atomic_add v0, v[2:3], v1, off glc slc
buffer_atomic_cmpswap v[0:1], off, s[4:7], s1 glc
buffer_load_dword v0, s[4:7], 0 offen lds
global_load_dword v[0:1], off lds
v_mov_b32_dpp v0, v1 row_newbcast:3 row_mask:0xf bank_mask:0xf
v_pk_mul_f32 v[0:1], v[2:3], 2.0 op_sel_hi:[1,0]
v_mfma_f32_4x4x1f32 a[0:3], v0, v1, 1.0 cbsz:2 abid:1 blgp:5
";
const GFX950: &str = "
flat_atomic_swap_x2 v[0:1], v[2:3], v[4:5] sc0 nt sc1
global_load_lds_dwordx4 v0, s[2:3] offset:16
v_bitop3_b16 v0, v1, v2, v3 bitop3:0x96 op_sel:[0,1,0,1]
v_cvt_pk_fp8_f32 v0, v1, v2 op_sel:[0,0,1]
v_cvt_sr_fp8_f32 v0, v1, v2 op_sel:[0,0,0,1]
v_cvt_sr_f16_f32 v0, v1, v2 op_sel:[0,0,1]
v_cvt_f32_fp8_sdwa v0, v1 src0_sel:BYTE_3
v_cvt_scalef32_pk_fp4_f16 v0, v1, v2 op_sel:[0,0,1,0]
v_cvt_scalef32_sr_pk_fp4_f32 v0, v[2:3], v4, v5 op_sel:[0,0,1,1]
v_cvt_scalef32_f16_fp8 v0, v1, v2 op_sel:[1,1,1]
v_permlane32_swap_b32_e64 v0, v1 bound_ctrl:1 fi:1
v_mfma_f64_4x4x4_4b_f64 v[0:1], v[2:3], v[4:5], 1.0 neg:[1,0,1]
v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:7], v[8:13], v[0:3], v20, v21 op_sel:[1,0,0] op_sel_hi:[0,1,0] cbsz:4 blgp:2
";
const TRUE16: &str = "
v_add_f16_e32 v0.h, v1.l, v2.h
v_add_f16_e64 v0.h, -v1.h, s2 op_sel:[1,0,1]
v_mov_b16_e32 v0.h, 0x1234
v_swap_b16 v0.l, v1.h
";
const GFX1100: &str = "
v_cmpx_lt_i32_e32 v0, v1
v_add_co_ci_u32_e64 v0, null, 0, v1, s2
v_add3_u32_e64_dpp v0, v1, v2, v3 row_xmask:5 row_mask:0xf bank_mask:0xf fi:1
v_mov_b32_dpp v0, v1 dpp8:[7,6,5,4,3,2,1,0] fi:1
v_permlanex16_b32 v0, v1, s0, 0xfedcba98 op_sel:[1,1]
v_dual_cndmask_b32 v0, v1, v2 :: v_dual_fmaak_f32 v3, v4, v5, 0x41200000
v_pk_fmac_f16 v0, 0x3c003c00, v1
v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[1,0,0] clamp
s_delay_alu instid0(VALU_DEP_1) | instskip(SKIP_2) | instid1(SALU_CYCLE_3)
s_waitcnt_depctr 0xfff
s_waitcnt_vscnt null, 0x0
s_waitcnt vmcnt(1) expcnt(2)
s_sendmsg_rtn_b64 s[0:1], sendmsg(MSG_RTN_GET_REALTIME)
global_load_dword v0, v[2:3], off glc dlc
v_wmma_f16_16x16x16_f16 v[0:7], v[8:15], v[16:23], 1.0 op_sel:[0,0,1]
";
const GFX1250: &str = "
s_wait_alu depctr_va_vdst(3) depctr_sa_sdst(0)
s_mov_b64 s[0:1], 0x123456789
v_add_f64_e32 v[0:1], lit64(0x12345), v[2:3]
v_add_f64_e32 v[0:1], 0x4045000000000001, v[2:3]
v_dual_cndmask_b32 v0, v1, v2, s4 :: v_dual_bitop2_b32 v1, v2, v3 bitop3:0x40
v_dual_fma_f32 v0, -v1, v2, v3 :: v_dual_cndmask_b32 v4, v6, v7, vcc_lo
v_cvt_f32_fp8_e64 v0, v1 byte_sel:2
v_cvt_scale_pk8_f16_fp4 v[0:3], v4, v5 scale_sel:3
global_atomic_add_u32 v0, v1, v2, s[0:1] th:TH_ATOMIC_NT_RETURN scope:SCOPE_DEV
global_load_b32 v0, v1, s[0:1] offset:-8 scale_offset th:TH_LOAD_BYPASS scope:SCOPE_SYS nv
scratch_load_b32 v0, off, s32 th:TH_LOAD_LU
flat_store_b8 v0, v1, s[2:3] th:TH_STORE_NT_HT
global_wb scope:SCOPE_SE
ds_swizzle_b32 v0, v1 offset:swizzle(ROTATE,1,9)
s_setreg_imm32_b32 hwreg(HW_REG_WAVE_SCHED_MODE, 0, 2), 2
s_barrier_wait -1
tensor_load_to_lds s[0:3], s[4:11]
v_swmmac_i32_16x16x128_iu8 v[0:7], v[8:15], v[16:31], v[32:33] index_key:1 neg_lo:[1,1,0]
v_wmma_scale_f32_16x16x128_f8f6f4 v[0:7], v[8:23], v[24:31], v[40:47], v1, s2 matrix_b_fmt:MATRIX_FMT_FP4 matrix_a_scale:MATRIX_SCALE_ROW1 matrix_b_reuse
";

pub const ALL: [&str; 5] = [GFX9, GFX90A, GFX950, GFX1100, GFX1250];

fn one(target: Target, line: &str) -> Inst {
    parse_body(line, target.into()).unwrap().insts.remove(0)
}

#[test]
fn modifiers_print_to_the_same_encoding() {
    if !has_tools(&[TOOL]) {
        return;
    }
    for (target, text) in [
        (Target::GFX908, GFX9),
        (Target::GFX950, GFX9),
        (Target::GFX90A, GFX90A),
        (Target::GFX950, GFX950),
        (Target::GFX1100, GFX1100),
        (Target::GFX1100, TRUE16),
        (Target::GFX1250, TRUE16),
        (Target::GFX1250, GFX1250),
    ] {
        let lines: Vec<String> = text.lines().filter(|line| !line.is_empty()).map(String::from).collect();
        for (line, encoded) in lines.iter().zip(assemble(target.into(), &lines)) {
            assert!(encoded.is_some(), "{target} refuses `{line}`");
        }
        assert_faithful(text, &parse_body(text, target.into()).unwrap());
    }
}

#[test]
fn constants_are_the_bits_that_the_operand_sees() {
    let cases = [
        ("v_add_f32 v0, 1.0, v1", 0x3f80_0000),
        ("v_add_f16 v0, 1.0, v1", 0x3c00),
        ("v_add_f16 v0, 6.0e-8, v1", 0x0001),
        ("v_add_f16 v0, 65520.0, v1", 0x7c00),
        ("v_pk_add_bf16 v0, -2.0, v1", 0xc000),
        ("v_pk_fmac_f16 v0, 1.0, v1", 0x3c00_3c00),
        ("v_add_f64 v[0:1], 0x40450000, v[2:3]", 0x4045 << 48),
        ("v_add_f64 v[0:1], 64, v[2:3]", 64),
        ("s_mov_b64 s[0:1], 0.5", 0x3fe0 << 48),
        ("v_fma_mix_f32 v0, 1.0, v1, v2", 0x3f80_0000),
        ("v_fma_mix_f32 v0, 1.0, v1, v2 op_sel_hi:[1,0,0]", 0x3c00),
        ("s_mov_b32 s0, 1 + 2 * 3 | 8", 15),
    ];
    for (line, bits) in cases {
        assert_eq!(one(Target::GFX1250, line).operands[1], Operand::Imm(bits), "{line}");
    }
}

#[test]
fn operands_have_one_order_on_every_target() {
    let old = one(Target::GFX90A, "ds_cmpst_rtn_b32 v0, v1, v3, v2");
    let new = one(Target::GFX1100, "ds_cmpstore_rtn_b32 v0, v1, v2, v3");
    assert_eq!((old.opcode, old.operands), (new.opcode, new.operands));
    assert_eq!(one(Target::GFX1100, "v_cmpx_eq_u32 v0, v1").operands[0], Operand::Off);
    let load = one(Target::GFX942, "s_load_dword s0, s[2:3], 0x20");
    assert_eq!((load.operands[2], load.mods.offset), (Operand::Off, 32));
    assert!(
        matches!(one(Target::GFX942, "flat_atomic_add v0, v[2:3], v1 sc0").opcode, Opcode::Atomic(atomic) if atomic.returns)
    );
}

#[test]
fn modifiers_land_in_their_fields() {
    let add = one(Target::GFX1100, "v_add_f16_e64 v0.h, -|v1.l|, v2.h op_sel:[0,1,1]");
    assert_eq!((add.mods.neg, add.mods.abs, add.mods.op_sel), (1, 1, 0b1010));
    assert_eq!(add.operands[0], Reg::vgpr(0).with_half(Half::Hi).into());
    let sdwa = one(Target::GFX908, "v_or_b32_sdwa v0, v1, sext(v2) src1_sel:BYTE_3").mods;
    assert_eq!((sdwa.sext, sdwa.sdwa.unwrap().src_sel), (2, [Select::Dword, Select::Byte3]));
    assert_eq!(
        one(Target::GFX908, "v_mov_b32 v0, v1 row_shr:3").mods.dpp.unwrap().control,
        DppControl::RowShr(3)
    );
    let pair =
        parse_body("v_dual_mov_b32 v0, v1 :: v_dual_cndmask_b32 v1, v0, v2", Target::GFX1201.into()).unwrap();
    assert_eq!(
        pair.insts.iter().map(|inst| inst.mods.encoding).collect::<Vec<_>>(),
        [Encoding::DualX, Encoding::DualY]
    );
    assert_eq!(pair.insts[1].operands[3], Reg::VCC_LO.into());
}

#[test]
fn waits_survive_their_instructions() {
    for target in Target::EXEMPLARS {
        let mut waits = Waits::default();
        for (class, count) in
            [(Counter::Load, 33), (Counter::Store, 40), (Counter::Lds, 9), (Counter::Scalar, 0)]
        {
            waits.require(class, count, target);
        }
        let mut decoded = Waits::default();
        for inst in waits.insts(target) {
            let parsed = one(target, &inst.display(target.into(), &Default::default()).to_string());
            Waits::of(&parsed, target)
                .unwrap()
                .iter()
                .for_each(|(counter, count)| decoded.require(counter, count.into(), target));
        }
        assert_eq!(decoded, waits, "{target}");
    }
}

#[test]
fn operands_that_cannot_be_encoded_parse_and_fail_the_check() {
    let check = |target, line| one(target, line).check(Machine::new(target));
    assert_eq!(check(Target::GFX90A, "s_not_b32 s0, v1"), Err(InvalidInst::Kind(1)));
    assert_eq!(check(Target::GFX90A, "s_mov_b64 s0, 0"), Err(InvalidInst::Width(Reg::sgpr(0), 2)));
    assert_eq!(
        check(Target::GFX90A, "ds_read_b64 v[1:2], v0"),
        Err(InvalidInst::Misaligned(Reg::vgprs(1, 2), 2))
    );
    assert_eq!(check(Target::GFX908, "ds_read_b64 v[1:2], v0"), Ok(()));
    assert_eq!(check(Target::GFX908, "ds_read_b32 a0, v0"), Err(InvalidInst::Kind(0)));
    assert_eq!(check(Target::GFX942, "s_mov_b32 s103, 0"), Err(InvalidInst::OutOfRange(Reg::sgpr(103))));
}
