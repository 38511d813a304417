; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel -verify-machineinstrs < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i1 %which, float %x) {
  %chosen = select i1 %which, float 0.0, float %x
  %bytes = bitcast float %chosen to <4 x i8>
  %low = extractelement <4 x i8> %bytes, i32 0
  %r = zext i8 %low to i32
  store i32 %r, ptr addrspace(1) %out
  ret void
}
