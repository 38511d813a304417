; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: clean
; EXPECT: llc-21: crash
; EXPECT: llc-20: crash
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  call void @llvm.amdgcn.sched.group.barrier(i32 1, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 0, i32 1, i32 1)
  store i32 1, ptr addrspace(1) %out
  ret void
}
