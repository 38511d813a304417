; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define float @f(float %x, float %y) {
  %sum = fadd ninf float %y, 1.0
  %r = fmul contract float %sum, %x
  ret float %r
}
