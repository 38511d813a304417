; RUN: opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -passes='default<O2>' < %s | llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b, <4 x i32> %v) {
  %middle = shufflevector <4 x i32> %v, <4 x i32> poison, <2 x i32> <i32 1, i32 2>
  %float = bitcast <2 x i32> %middle to double
  %int = bitcast <2 x i32> %middle to i64
  store double %float, ptr addrspace(1) %a
  store i64 %int, ptr addrspace(1) %b
  ret void
}
