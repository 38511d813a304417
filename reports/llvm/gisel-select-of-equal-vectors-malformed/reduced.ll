; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -O1 -global-isel -verify-machineinstrs < %s
; EXPECT: llvm-23: invalid-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x i1> %which) {
  %pair = select <2 x i1> %which, <2 x i16> <i16 1, i16 1>, <2 x i16> <i16 1, i16 1>
  %bits = bitcast <2 x i16> %pair to i32
  %r = shl i32 %bits, 8
  store i32 %r, ptr addrspace(1) %out
  ret void
}
