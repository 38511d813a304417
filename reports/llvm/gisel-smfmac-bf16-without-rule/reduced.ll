; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -global-isel < %s
; EXPECT: llvm-23: rejected
target triple = "amdgcn-amd-amdhsa"

define <16 x float> @f(<8 x bfloat> %a, <16 x bfloat> %b, <16 x float> %c, i32 %index) {
  %r = call <16 x float> @llvm.amdgcn.smfmac.f32.32x32x32.bf16(<8 x bfloat> %a, <16 x bfloat> %b, <16 x float> %c, i32 %index, i32 0, i32 0)
  ret <16 x float> %r
}
