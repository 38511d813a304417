; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %r = call bfloat @llvm.amdgcn.sqrt.bf16(bfloat 4.0)
  store bfloat %r, ptr addrspace(1) %out
  ret void
}
