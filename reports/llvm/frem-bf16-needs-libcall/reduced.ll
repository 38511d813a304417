; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
target triple = "amdgcn-amd-amdhsa"

define bfloat @f(bfloat %x, bfloat %y) {
  %r = frem bfloat %x, %y
  ret bfloat %r
}
