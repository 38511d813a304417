; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define float @f(float %x) {
  %whole = call float @llvm.floor.f32(float %x)
  %rest = fsub float %x, %whole
  %capped = call float @llvm.minnum.f32(float %rest, float 0x3FEFFFFFE0000000)
  %is.nan = fcmp uno float %x, 0.0
  %r = select i1 %is.nan, float %x, float %capped
  ret float %r
}
