; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx900 < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
target triple = "amdgcn-amd-amdpal"

define amdgpu_ps void @main(<8 x i32> inreg %image, i32 %x, <4 x float> %texel) {
  call void @llvm.amdgcn.image.store.1d.v4f32.i32(<4 x float> %texel, i32 1, i32 %x, <8 x i32> %image, i32 0, i32 0)
  ret void
}
