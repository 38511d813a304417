; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -global-isel < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define float @f(float %x) "amdgpu-ieee"="false" {
  %low = call float @llvm.minnum.f32(float %x, float 4.0)
  %r = call float @llvm.maxnum.f32(float %low, float 2.0)
  ret float %r
}
