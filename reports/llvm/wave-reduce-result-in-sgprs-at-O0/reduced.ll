; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -O0 < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i64, ptr addrspace(1) %p, i32 %id
  %x = load i64, ptr addrspace(1) %at
  %least = call i64 @llvm.amdgcn.wave.reduce.min.i64(i64 %x, i32 2)
  %r = shl i64 %least, 1
  store i64 %r, ptr addrspace(1) %p
  ret void
}
