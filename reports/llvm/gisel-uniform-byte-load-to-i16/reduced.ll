; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -global-isel < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr %out) {
  %x = load i16, ptr addrspace(1) %in
  %r = and i16 %x, 255
  store i16 %r, ptr %out
  ret void
}
