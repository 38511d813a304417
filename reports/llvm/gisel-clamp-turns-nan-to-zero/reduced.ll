; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -global-isel < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define float @f(float %x) {
  %low = call float @llvm.minnum.f32(float %x, float 1.0)
  %r = call nnan float @llvm.maxnum.f32(float %low, float 0.0)
  ret float %r
}
