; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel -verify-machineinstrs < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %x) {
  %bytes = bitcast i64 %x to <8 x i8>
  %bits = trunc <8 x i8> %bytes to <8 x i1>
  store <8 x i1> %bits, ptr addrspace(1) %out
  ret void
}
