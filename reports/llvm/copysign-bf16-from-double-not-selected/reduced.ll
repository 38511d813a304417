; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
; EXPECT: llc-21: crash
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, half %sign, bfloat %x) {
  %wide = fpext half %sign to double
  %narrow = fptrunc double %wide to bfloat
  %r = call bfloat @llvm.copysign.bf16(bfloat %x, bfloat %narrow)
  store bfloat %r, ptr addrspace(1) %out
  ret void
}
