; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O0 < %s
; EXPECT: llvm-23: crash
target triple = "amdgcn-amd-amdhsa"

define <2 x bfloat> @f(<2 x i128> %x) {
  %r = sitofp <2 x i128> %x to <2 x bfloat>
  ret <2 x bfloat> %r
}
