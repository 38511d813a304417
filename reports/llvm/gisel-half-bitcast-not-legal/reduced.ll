; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -global-isel < %s
; EXPECT: llvm-23: rejected
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, half %x) {
  %r = call i32 @llvm.fptosi.sat.i32.f16(half %x)
  store i32 %r, ptr addrspace(1) %out
  ret void
}
