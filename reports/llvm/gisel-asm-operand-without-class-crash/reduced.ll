; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -global-isel < %s
; EXPECT: llvm-23: crash
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k() {
  %all = call <33 x i32> asm sideeffect "", "=v"()
  ret void
}
