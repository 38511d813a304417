; RUN: llc -mtriple=amdgcn -mcpu=gfx1201 -global-isel -verify-machineinstrs < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  store <4 x float> zeroinitializer, ptr addrspace(1) %out, align 1
  ret void
}
