; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -global-isel < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: rejected
; EXPECT: llc-19: rejected
target triple = "amdgcn-amd-amdhsa"

define double @f(double %x) {
  %r = call double @llvm.nearbyint.f64(double %x)
  ret double %r
}
