; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx909 -mattr=-unaligned-access-mode < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: inconclusive
; EXPECT: llc-21: inconclusive
; EXPECT: llc-20: inconclusive
; EXPECT: llc-19: inconclusive
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k() {
  call void @llvm.memmove.p5.p5.i64(ptr addrspace(5) null, ptr addrspace(5) null, i64 19, i1 false)
  ret void
}
