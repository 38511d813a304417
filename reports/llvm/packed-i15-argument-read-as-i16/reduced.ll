; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -amdgpu-ir-lower-kernel-arguments=0 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x i15> %x) {
  %e = extractelement <2 x i15> %x, i32 1
  %z = zext i15 %e to i32
  store i32 %z, ptr addrspace(1) %out
  ret void
}
