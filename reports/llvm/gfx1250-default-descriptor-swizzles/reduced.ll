; RUN: llc -mtriple=amdgcn -mcpu=gfx1250 -mattr=-flat-for-global < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
target triple = "amdgcn"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %far = getelementptr i8, ptr addrspace(1) %out, i64 16
  store i32 %x, ptr addrspace(1) %far
  ret void
}
