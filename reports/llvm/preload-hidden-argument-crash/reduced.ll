; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
; EXPECT: llc-21: crash
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k() {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %count.z = getelementptr i8, ptr addrspace(4) %hidden, i32 8
  %count = load i32, ptr addrspace(4) %count.z
  %first = insertelement <3 x i32> poison, i32 %count, i32 0
  %both = insertelement <3 x i32> %first, i32 0, i32 1
  ret void
}
