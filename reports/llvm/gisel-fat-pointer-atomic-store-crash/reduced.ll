; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -O1 -global-isel < %s
; EXPECT: llvm-23: crash
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k() {
  %1 = getelementptr i8, ptr addrspace(7) null, i32 0
  %2 = getelementptr i8, ptr addrspace(7) %1, i32 1
  store atomic float 0.0, ptr addrspace(7) %2 syncscope("workgroup-one-as") unordered, align 4
  ret void
}
