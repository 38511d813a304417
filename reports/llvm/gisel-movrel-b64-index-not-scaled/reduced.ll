; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true}}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %i = and i32 %n, 6
  %r = extractelement <8 x i64> <i64 10, i64 11, i64 12, i64 13, i64 14, i64 15, i64 16, i64 17>, i32 %i
  store i64 %r, ptr addrspace(1) %out, align 8
  ret void
}
