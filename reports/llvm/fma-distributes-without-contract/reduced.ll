; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 < %s
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define float @f(float %x, float %y) #0 {
  %sum = fadd ninf float %x, 1.0
  %product = fmul ninf float %sum, %y
  ret float %product
}

attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
