; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: clean
target triple = "amdgcn-amd-amdhsa"

define float @f(float %x, float %y, float %z) {
  %xy = call float @llvm.minimumnum.f32(float %x, float %y)
  %r = call float @llvm.minimumnum.f32(float %xy, float %z)
  ret float %r
}
