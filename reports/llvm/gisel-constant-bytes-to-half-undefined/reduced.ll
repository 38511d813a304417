; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -O1 -global-isel < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %r = bitcast <2 x i8> <i8 1, i8 1> to half
  store half %r, ptr addrspace(1) %out
  ret void
}
