; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 < %s
; EXPECT: llvm-23: clean
; EXPECT: llc-22: crash
; EXPECT: llc-21: crash
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define bfloat @f(bfloat %x, bfloat %y) {
  %r = call nnan bfloat @llvm.maximum.bf16(bfloat %x, bfloat %y)
  ret bfloat %r
}
