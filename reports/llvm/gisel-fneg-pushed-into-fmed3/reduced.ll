; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -global-isel < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
target triple = "amdgcn-amd-amdhsa"

define float @f(float %x, float %y, float %z) {
  %median = call float @llvm.amdgcn.fmed3.f32(float %x, float %y, float %z)
  %r = fneg float %median
  ret float %r
}
