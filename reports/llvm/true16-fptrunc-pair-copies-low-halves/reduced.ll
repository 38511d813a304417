; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -O0 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: clean
target triple = "amdgcn-amd-amdhsa"

define <4 x half> @f(<4 x float> %x) {
  %r = fptrunc <4 x float> %x to <4 x half>
  ret <4 x half> %r
}
