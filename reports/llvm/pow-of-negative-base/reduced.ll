; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %src = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %w = load i32, ptr addrspace(1) %src
  %lo = trunc i32 %w to i4
  %x = sitofp i4 %lo to float
  %e = and i32 %id, 3
  %y = uitofp i32 %e to float
  %r = call float @llvm.pow.f32(float %x, float %y)
  %dst = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %dst
  ret void
}
