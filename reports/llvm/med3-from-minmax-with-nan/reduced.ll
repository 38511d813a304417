; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <4 x float>, ptr addrspace(1) %in, i32 %t
  %v = load <4 x float>, ptr addrspace(1) %p
  %x = extractelement <4 x float> %v, i32 0
  %y = extractelement <4 x float> %v, i32 1
  %z = extractelement <4 x float> %v, i32 2
  %a = fadd float %x, 1.0
  %b = fadd nnan float %y, 2.0
  %c = fadd nnan float %z, 4.0
  %lo = call float @llvm.minnum.f32(float %a, float %b)
  %hi = call float @llvm.maxnum.f32(float %a, float %b)
  %m = call float @llvm.minnum.f32(float %hi, float %c)
  %r = call float @llvm.maxnum.f32(float %lo, float %m)
  %q = getelementptr float, ptr addrspace(1) %out, i32 %t
  store float %r, ptr addrspace(1) %q
  ret void
}
