; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
target triple = "amdgcn-amd-amdhsa"

define <4 x float> @f(<8 x i32> %a, <8 x i32> %b, <4 x float> %c, i32 %scale) {
  %r = call <4 x float> @llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4.v8i32.v8i32(<8 x i32> %a, <8 x i32> %b, <4 x float> %c, i32 0, i32 4, i32 0, i32 %scale, i32 0, i32 %scale)
  ret <4 x float> %r
}
