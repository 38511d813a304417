; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -O1 < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k() {
  %p = getelementptr [4 x i8], ptr addrspace(7) null, i32 0
  store i16 0, ptr addrspace(7) %p
  ret void
}
