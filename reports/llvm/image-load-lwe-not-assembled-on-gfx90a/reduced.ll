; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx90a < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
target triple = "amdgcn-amd-amdpal"

define amdgpu_ps <4 x float> @main(<8 x i32> inreg %image, i32 %x) {
  %r = call { <4 x float>, i32 } @llvm.amdgcn.image.load.1d.sl_v4f32i32s.i32(i32 15, i32 %x, <8 x i32> %image, i32 2, i32 0)
  %texel = extractvalue { <4 x float>, i32 } %r, 0
  ret <4 x float> %texel
}
