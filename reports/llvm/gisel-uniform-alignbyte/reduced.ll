; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -global-isel < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x, i32 %y) {
  %r = call i32 @llvm.amdgcn.alignbyte(i32 %x, i32 %y, i32 2)
  store i32 %r, ptr addrspace(1) %out
  ret void
}
