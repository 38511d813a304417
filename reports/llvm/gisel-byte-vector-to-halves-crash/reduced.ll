; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx12-5-generic -global-isel < %s
; EXPECT: llvm-23: crash
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <4 x i8> %x) {
  %sum = add <4 x i8> %x, <i8 1, i8 1, i8 1, i8 1>
  %halves = bitcast <4 x i8> %sum to <2 x half>
  store <2 x half> %halves, ptr addrspace(1) %out
  ret void
}
