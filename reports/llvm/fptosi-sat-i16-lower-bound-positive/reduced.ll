; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define i16 @f(float %x) {
  %r = call i16 @llvm.fptosi.sat.i16.f32(float %x)
  ret i16 %r
}
