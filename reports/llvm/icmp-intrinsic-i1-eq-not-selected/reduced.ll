; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
; EXPECT: llc-21: crash
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
target triple = "amdgcn-amd-amdhsa"

define i64 @f(i32 %x) {
  %is.small = icmp ult i32 %x, 9
  %is.odd = trunc i32 %x to i1
  %both = and i1 %is.small, %is.odd
  %mask = call i64 @llvm.amdgcn.icmp.i64.i1(i1 %both, i1 false, i32 32)
  ret i64 %mask
}
