//! Packed and mixed-precision arithmetic, and dot products.

use super::table::{
    ALL, CDNA1_4, CDNA2_4, CDNA4, CDNA5, FMA_MIX, G10UP, G11, G11UP, IEEE_MIN_MAX, MAD_MIX, RDNA4,
    SIGNED_DOTS, UNSIGNED_DOTS, VEGA, family,
};
use crate::{Arch, TargetSet};

const F16_DOT: TargetSet = UNSIGNED_DOTS.without(CDNA5);
const ACCUMULATING_DOTS: TargetSet = SIGNED_DOTS.without(VEGA);
const FP8_DOTS: TargetSet = TargetSet::with_matrix(Arch::Rdna4);

family! {
    /// A vector operation on several values in each lane.
    VPacked, Unit::Valu;
    PkAddI16 ALL "v_pk_add_i16" "2i16 = 2i16 2i16; packed";
    PkAddU16 ALL "v_pk_add_u16" "2u16 = 2u16 2u16; packed";
    PkSubI16 ALL "v_pk_sub_i16" "2i16 = 2i16 2i16; packed";
    PkSubU16 ALL "v_pk_sub_u16" "2u16 = 2u16 2u16; packed";
    PkMinI16 ALL "v_pk_min_i16" "2i16 = 2i16 2i16; packed";
    PkMinU16 ALL "v_pk_min_u16" "2u16 = 2u16 2u16; packed";
    PkMaxI16 ALL "v_pk_max_i16" "2i16 = 2i16 2i16; packed";
    PkMaxU16 ALL "v_pk_max_u16" "2u16 = 2u16 2u16; packed";
    PkMulLoU16 ALL "v_pk_mul_lo_u16" "2u16 = 2u16 2u16; packed";
    PkMadI16 ALL "v_pk_mad_i16" "2i16 = 2i16 2i16 2i16; packed";
    PkMadU16 ALL "v_pk_mad_u16" "2u16 = 2u16 2u16 2u16; packed";
    PkLshlrevB16 ALL "v_pk_lshlrev_b16" "2u16 = 2u16 2u16; packed";
    PkLshrrevB16 ALL "v_pk_lshrrev_b16" "2u16 = 2u16 2u16; packed";
    PkAshrrevI16 ALL "v_pk_ashrrev_i16" "2i16 = 2i16 2i16; packed";
    PkMin3I16 CDNA5 "v_pk_min3_i16" "2i16 = 2i16 2i16 2i16; packed";
    PkMin3U16 CDNA5 "v_pk_min3_u16" "2u16 = 2u16 2u16 2u16; packed";
    PkMax3I16 CDNA5 "v_pk_max3_i16" "2i16 = 2i16 2i16 2i16; packed";
    PkMax3U16 CDNA5 "v_pk_max3_u16" "2u16 = 2u16 2u16 2u16; packed";
    PkAddMinI16 CDNA5 "v_pk_add_min_i16" "2i16 = 2i16 2i16 2i16; packed";
    PkAddMinU16 CDNA5 "v_pk_add_min_u16" "2u16 = 2u16 2u16 2u16; packed";
    PkAddMaxI16 CDNA5 "v_pk_add_max_i16" "2i16 = 2i16 2i16 2i16; packed";
    PkAddMaxU16 CDNA5 "v_pk_add_max_u16" "2u16 = 2u16 2u16 2u16; packed";

    PkAddF16 ALL "v_pk_add_f16" "2f16 = 2f16 2f16; packed";
    PkMulF16 ALL "v_pk_mul_f16" "2f16 = 2f16 2f16; packed";
    PkFmaF16 ALL "v_pk_fma_f16" "2f16 = 2f16 2f16 2f16; packed";
    PkFmacF16 CDNA1_4|G10UP "v_pk_fmac_f16" "+2f16 = 2f16 2f16; e32";
    PkMinF16 ALL "v_pk_min_f16 num:v_pk_min_num_f16" "2f16 = 2f16 2f16; packed";
    PkMinimumF16 IEEE_MIN_MAX "v_pk_minimum_f16" "2f16 = 2f16 2f16; packed nans-win";
    PkMinimum3F16 CDNA4|CDNA5 "v_pk_minimum3_f16" "2f16 = 2f16 2f16 2f16; packed nans-win";
    PkMin3F16 CDNA5 "v_pk_min3_num_f16" "2f16 = 2f16 2f16 2f16; packed";
    PkMaxF16 ALL "v_pk_max_f16 num:v_pk_max_num_f16" "2f16 = 2f16 2f16; packed";
    PkMaximumF16 IEEE_MIN_MAX "v_pk_maximum_f16" "2f16 = 2f16 2f16; packed nans-win";
    PkMaximum3F16 CDNA4|CDNA5 "v_pk_maximum3_f16" "2f16 = 2f16 2f16 2f16; packed nans-win";
    PkMax3F16 CDNA5 "v_pk_max3_num_f16" "2f16 = 2f16 2f16 2f16; packed";
    PkAddBf16 CDNA5 "v_pk_add_bf16" "2bf16 = 2bf16 2bf16; packed";
    PkMulBf16 CDNA5 "v_pk_mul_bf16" "2bf16 = 2bf16 2bf16; packed";
    PkFmaBf16 CDNA5 "v_pk_fma_bf16" "2bf16 = 2bf16 2bf16 2bf16; packed";
    PkMinBf16 CDNA5 "v_pk_min_num_bf16" "2bf16 = 2bf16 2bf16; packed";
    PkMaxBf16 CDNA5 "v_pk_max_num_bf16" "2bf16 = 2bf16 2bf16; packed";
    PkAddF32 CDNA2_4|CDNA5 "v_pk_add_f32" "2f32 = 2f32 2f32; packed";
    PkMulF32 CDNA2_4|CDNA5 "v_pk_mul_f32" "2f32 = 2f32 2f32; packed";
    PkFmaF32 CDNA2_4|CDNA5 "v_pk_fma_f32" "2f32 = 2f32 2f32 2f32; packed";
    PkMovB32 CDNA2_4 "v_pk_mov_b32" "2f32 = 2f32 2f32; packed";

    /// In the mixed forms, a source is f32 unless its `op_sel_hi` bit makes it a 16-bit float.
    FmaMixF32 FMA_MIX "v_fma_mix_f32" "f32 = f16 f16 f16; packed mix";
    FmaMixloF16 FMA_MIX "v_fma_mixlo_f16" "+f16 = f16 f16 f16; packed mix";
    FmaMixhiF16 FMA_MIX "v_fma_mixhi_f16" "+f16 = f16 f16 f16; packed mix";
    MadMixF32 MAD_MIX "v_mad_mix_f32" "f32 = f16 f16 f16; packed mix";
    MadMixloF16 MAD_MIX "v_mad_mixlo_f16" "+f16 = f16 f16 f16; packed mix";
    MadMixhiF16 MAD_MIX "v_mad_mixhi_f16" "+f16 = f16 f16 f16; packed mix";
    FmaMixF32Bf16 CDNA5 "v_fma_mix_f32_bf16" "f32 = bf16 bf16 bf16; packed mix";
    FmaMixloBf16 CDNA5 "v_fma_mixlo_bf16" "+bf16 = bf16 bf16 bf16; packed mix";
    FmaMixhiBf16 CDNA5 "v_fma_mixhi_bf16" "+bf16 = bf16 bf16 bf16; packed mix";

    Dot2F32F16 F16_DOT "v_dot2_f32_f16" "f32 = 2f16 2f16 f32; packed dot";
    Dot2F32Bf16 CDNA4|G11|RDNA4 "v_dot2_f32_bf16" "f32 = 2bf16 2bf16 f32; packed dot";
    Dot2F16F16 G11|RDNA4 "v_dot2_f16_f16" "f16 = 2f16 2f16 f16; dot";
    Dot2Bf16Bf16 G11|RDNA4 "v_dot2_bf16_bf16" "bf16 = 2bf16 2bf16 bf16; dot";
    Dot2cF32F16 ACCUMULATING_DOTS|G11 "v_dot2c_f32_f16 11:v_dot2acc_f32_f16" "+f32 = 2f16 2f16; e32 dot dual";
    Dot2cF32Bf16 CDNA4 "v_dot2c_f32_bf16 11:v_dot2acc_f32_bf16" "+f32 = 2bf16 2bf16; e32 dot dual";
    Dot2I32I16 SIGNED_DOTS "v_dot2_i32_i16" "i32 = 2i16 2i16 i32; packed dot";
    Dot2U32U16 SIGNED_DOTS "v_dot2_u32_u16" "u32 = 2u16 2u16 u32; packed dot";
    Dot2cI32I16 CDNA1_4 "v_dot2c_i32_i16" "+i32 = 2i16 2i16; e32 dot";
    Dot4I32I8 SIGNED_DOTS "v_dot4_i32_i8" "i32 = b32 b32 i32; packed dot";
    Dot4U32U8 UNSIGNED_DOTS "v_dot4_u32_u8" "u32 = b32 b32 u32; packed dot";
    Dot4cI32I8 ACCUMULATING_DOTS "v_dot4c_i32_i8" "+i32 = b32 b32; e32 dot";
    /// A source is signed if its `neg` bit is set.
    Dot4I32Iu8 G11UP "v_dot4_i32_iu8" "i32 = b32 b32 i32; packed dot";
    Dot8I32I4 SIGNED_DOTS "v_dot8_i32_i4" "i32 = b32 b32 i32; packed dot";
    Dot8U32U4 UNSIGNED_DOTS "v_dot8_u32_u4" "u32 = b32 b32 u32; packed dot";
    Dot8cI32I4 CDNA1_4 "v_dot8c_i32_i4" "+i32 = b32 b32; e32 dot";
    /// A source is signed if its `neg` bit is set.
    Dot8I32Iu4 G11UP "v_dot8_i32_iu4" "i32 = b32 b32 i32; packed dot";
    Dot4F32Fp8Fp8 FP8_DOTS "v_dot4_f32_fp8_fp8" "f32 = b32 b32 f32; packed dot";
    Dot4F32Fp8Bf8 FP8_DOTS "v_dot4_f32_fp8_bf8" "f32 = b32 b32 f32; packed dot";
    Dot4F32Bf8Fp8 FP8_DOTS "v_dot4_f32_bf8_fp8" "f32 = b32 b32 f32; packed dot";
    Dot4F32Bf8Bf8 FP8_DOTS "v_dot4_f32_bf8_bf8" "f32 = b32 b32 f32; packed dot";
}
