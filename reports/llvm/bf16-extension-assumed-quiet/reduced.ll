; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
target triple = "amdgcn-amd-amdhsa"

define float @f(bfloat %x) {
  %wide = fpext bfloat %x to float
  %r = call float @llvm.minimumnum.f32(float %wide, float 0.0)
  ret float %r
}
