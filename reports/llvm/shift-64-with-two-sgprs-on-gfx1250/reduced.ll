; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %amount = call i32 @llvm.amdgcn.wave.reduce.xor.i32(i32 %id, i32 2)
  %wide = zext i32 %amount to i64
  %r = shl i64 34359738367, %wide
  store i64 %r, ptr addrspace(1) %out
  ret void
}
