; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; EXPECT: llvm-23: hang
; EXPECT: llc-22: hang
; EXPECT: llc-21: hang
; EXPECT: llc-20: hang
; EXPECT: llc-19: hang
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %at = getelementptr i8, ptr addrspace(1) %in, i32 16
  %x = load i32, ptr addrspace(1) %at
  %bit = and i32 %x, 1
  %zero = lshr i32 %bit, 1
  %index = add i32 %zero, 3
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %index
  %y = load i32, ptr addrspace(1) %p
  store i32 %y, ptr addrspace(1) %out
  ret void
}
