//! Vector conversions to and from floats. Those with a scale are in [`super::scaled`].

use super::table::{ALL, CDNA4, CDNA5, FP8, G9, G11UP, family};

family! {
    /// A vector conversion.
    VCvt, Unit::Valu;
    CvtF32I32 ALL "v_cvt_f32_i32" "f32 = i32; e32";
    CvtF32U32 ALL "v_cvt_f32_u32" "f32 = u32; e32";
    CvtI32F32 ALL "v_cvt_i32_f32" "i32 = f32; e32";
    CvtU32F32 ALL "v_cvt_u32_f32" "u32 = f32; e32";
    CvtF64I32 ALL "v_cvt_f64_i32" "f64 = i32; e32";
    CvtF64U32 ALL "v_cvt_f64_u32" "f64 = u32; e32";
    CvtI32F64 ALL "v_cvt_i32_f64" "i32 = f64; e32";
    CvtU32F64 ALL "v_cvt_u32_f64" "u32 = f64; e32";
    CvtF32F64 ALL "v_cvt_f32_f64" "f32 = f64; e32";
    CvtF64F32 ALL "v_cvt_f64_f32" "f64 = f32; e32";
    CvtF16F32 ALL "v_cvt_f16_f32" "f16 = f32; e32";
    CvtF32F16 ALL "v_cvt_f32_f16" "f32 = f16; e32";
    CvtF16I16 ALL "v_cvt_f16_i16" "f16 = i16; e32";
    CvtF16U16 ALL "v_cvt_f16_u16" "f16 = u16; e32";
    CvtI16F16 ALL "v_cvt_i16_f16" "i16 = f16; e32";
    CvtU16F16 ALL "v_cvt_u16_f16" "u16 = f16; e32";
    CvtF32Ubyte0 ALL "v_cvt_f32_ubyte0" "f32 = b32; e32";
    CvtF32Ubyte1 ALL "v_cvt_f32_ubyte1" "f32 = b32; e32";
    CvtF32Ubyte2 ALL "v_cvt_f32_ubyte2" "f32 = b32; e32";
    CvtF32Ubyte3 ALL "v_cvt_f32_ubyte3" "f32 = b32; e32";
    CvtFloorI32F32 ALL "v_cvt_flr_i32_f32 11:v_cvt_floor_i32_f32" "i32 = f32; e32";
    CvtNearestI32F32 ALL "v_cvt_rpi_i32_f32 11:v_cvt_nearest_i32_f32" "i32 = f32; e32";
    CvtOffF32I4 ALL "v_cvt_off_f32_i4" "f32 = i32; e32";
    CvtNormI16F16 ALL "v_cvt_norm_i16_f16" "i16 = f16; e32";
    CvtNormU16F16 ALL "v_cvt_norm_u16_f16" "u16 = f16; e32";
    CvtF32Bf16 CDNA4|CDNA5 "v_cvt_f32_bf16" "f32 = bf16; e32";

    CvtPkRtzF16F32 ALL "v_cvt_pkrtz_f16_f32 11:v_cvt_pk_rtz_f16_f32" "2f16 = f32 f32; e32:10";
    CvtPkF16F32 CDNA4|CDNA5 "v_cvt_pk_f16_f32" "2f16 = f32 f32";
    CvtSrF16F32 CDNA4 "v_cvt_sr_f16_f32" "+f16 = f32 u32";
    CvtSrPkF16F32 CDNA5 "v_cvt_sr_pk_f16_f32" "2f16 = f32 f32 u32";
    CvtPkBf16F32 CDNA4|CDNA5 "v_cvt_pk_bf16_f32" "2bf16 = f32 f32";
    CvtSrBf16F32 CDNA4 "v_cvt_sr_bf16_f32" "+bf16 = f32 u32";
    CvtSrPkBf16F32 CDNA5 "v_cvt_sr_pk_bf16_f32" "2bf16 = f32 f32 u32";
    CvtPkI16F32 G11UP "v_cvt_pk_i16_f32" "2i16 = f32 f32";
    CvtPkNormI16F32 ALL "v_cvt_pknorm_i16_f32 11:v_cvt_pk_norm_i16_f32" "2i16 = f32 f32";
    CvtPkNormI16F16 ALL "v_cvt_pknorm_i16_f16 11:v_cvt_pk_norm_i16_f16" "2i16 = f16 f16";
    CvtPkU16F32 G11UP "v_cvt_pk_u16_f32" "2u16 = f32 f32";
    CvtPkNormU16F32 ALL "v_cvt_pknorm_u16_f32 11:v_cvt_pk_norm_u16_f32" "2u16 = f32 f32";
    CvtPkNormU16F16 ALL "v_cvt_pknorm_u16_f16 11:v_cvt_pk_norm_u16_f16" "2u16 = f16 f16";
    CvtPkU8F32 ALL "v_cvt_pk_u8_f32" "b32 = f32 u32 b32";
    CvtPkaccumU8F32 G9 "v_cvt_pkaccum_u8_f32" "+b32 = f32 u32";

    CvtF32Fp8 FP8 "v_cvt_f32_fp8" "f32 = b32; e32";
    CvtPkF32Fp8 FP8 "v_cvt_pk_f32_fp8" "2f32 = b16; e32";
    CvtPkFp8F32 FP8 "v_cvt_pk_fp8_f32" "+b16 = f32 f32";
    CvtSrFp8F32 FP8 "v_cvt_sr_fp8_f32" "+b32 = f32 u32; sel4";
    CvtF16Fp8 CDNA5 "v_cvt_f16_fp8" "f16 = b32; e32";
    CvtPkF16Fp8 CDNA5 "v_cvt_pk_f16_fp8" "2f16 = b16; e32";
    CvtPkFp8F16 CDNA5 "v_cvt_pk_fp8_f16" "b16 = 2f16";
    CvtSrFp8F16 CDNA5 "v_cvt_sr_fp8_f16" "+b32 = f16 u32; sel4";

    CvtF32Bf8 FP8 "v_cvt_f32_bf8" "f32 = b32; e32";
    CvtPkF32Bf8 FP8 "v_cvt_pk_f32_bf8" "2f32 = b16; e32";
    CvtPkBf8F32 FP8 "v_cvt_pk_bf8_f32" "+b16 = f32 f32";
    CvtSrBf8F32 FP8 "v_cvt_sr_bf8_f32" "+b32 = f32 u32; sel4";
    CvtF16Bf8 CDNA5 "v_cvt_f16_bf8" "f16 = b32; e32";
    CvtPkF16Bf8 CDNA5 "v_cvt_pk_f16_bf8" "2f16 = b16; e32";
    CvtPkBf8F16 CDNA5 "v_cvt_pk_bf8_f16" "b16 = 2f16";
    CvtSrBf8F16 CDNA5 "v_cvt_sr_bf8_f16" "+b32 = f16 u32; sel4";
}
