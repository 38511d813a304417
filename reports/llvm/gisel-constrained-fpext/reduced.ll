; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: rejected
; EXPECT: llc-19: rejected
target triple = "amdgcn-amd-amdhsa"

define float @f(half %x) strictfp {
  %r = call float @llvm.experimental.constrained.fpext.f32.f16(half %x, metadata !"fpexcept.strict") strictfp
  ret float %r
}
