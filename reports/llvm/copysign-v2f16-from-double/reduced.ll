; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define <2 x half> @f(<2 x half> %size, <2 x double> %wide) {
  %sign = fptrunc <2 x double> %wide to <2 x half>
  %r = call <2 x half> @llvm.copysign.v2f16(<2 x half> %size, <2 x half> %sign)
  ret <2 x half> %r
}
