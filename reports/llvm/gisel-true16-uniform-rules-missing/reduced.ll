; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx12-5-generic -global-isel < %s
; EXPECT: llvm-23: rejected
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %x) {
  %r = trunc i64 %x to i16
  store i16 %r, ptr addrspace(1) %out
  ret void
}
