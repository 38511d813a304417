; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %x) {
  %cell = alloca i64, align 8, addrspace(5)
  store volatile i64 1, ptr addrspace(5) %cell
  %old = atomicrmw volatile add ptr addrspace(5) %cell, i64 %x monotonic
  store i64 %old, ptr addrspace(1) %out
  ret void
}
