; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -global-isel < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define float @f(float inreg %x) {
  %low = call float @llvm.maxnum.f32(float %x, float 2.0)
  %r = call float @llvm.minnum.f32(float %low, float 4.0)
  ret float %r
}
