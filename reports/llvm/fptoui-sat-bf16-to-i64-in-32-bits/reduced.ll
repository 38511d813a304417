; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define i64 @f(bfloat %x) {
  %r = call i64 @llvm.fptoui.sat.i64.bf16(bfloat %x)
  ret i64 %r
}
