; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -global-isel < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %x = load <3 x i32>, ptr addrspace(1) %p
  %y = insertelement <3 x i32> %x, i32 0, i32 1
  %r = xor <3 x i32> %y, %x
  store <3 x i32> %r, ptr addrspace(1) %p
  ret void
}
