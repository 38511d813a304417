; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define float @f(float %x) #0 {
  %r = call float @llvm.amdgcn.fmed3.f32(float 0.0, float 1.0, float %x)
  ret float %r
}

attributes #0 = { "amdgpu-dx10-clamp"="false" }
