; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -global-isel < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %p) {
  %old = cmpxchg ptr %p, i8 0, i8 1 syncscope("agent") monotonic monotonic
  ret void
}
