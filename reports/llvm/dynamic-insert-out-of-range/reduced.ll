; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 < %s
; wavecheck: {"format":1,"inputs":[1]}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <12 x i32> %v, i32 %index) {
  %r = insertelement <12 x i32> %v, i32 4194304, i32 %index
  store <12 x i32> %r, ptr addrspace(1) %out
  ret void
}
