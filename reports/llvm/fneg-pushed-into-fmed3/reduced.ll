; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %src = getelementptr <4 x float>, ptr addrspace(1) %in, i32 %id
  %v = load <4 x float>, ptr addrspace(1) %src
  %x = extractelement <4 x float> %v, i32 0
  %lo = extractelement <4 x float> %v, i32 1
  %hi = extractelement <4 x float> %v, i32 2
  %m = call float @llvm.amdgcn.fmed3.f32(float %x, float %lo, float %hi)
  %r = fneg float %m
  %dst = getelementptr float, ptr addrspace(1) %out, i32 %id
  store float %r, ptr addrspace(1) %dst
  ret void
}
