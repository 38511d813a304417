; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -mattr=+real-true16 < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define <2 x float> @f(i32 %x) {
  %r = call <2 x float> @llvm.amdgcn.cvt.pk.f32.fp8(i32 %x, i1 false)
  ret <2 x float> %r
}
