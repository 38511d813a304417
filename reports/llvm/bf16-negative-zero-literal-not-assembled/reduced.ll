; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %r = call bfloat @llvm.amdgcn.exp2.bf16(bfloat -0.0)
  store bfloat %r, ptr addrspace(1) %out
  ret void
}
