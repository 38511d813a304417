; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %x = load <2 x float>, ptr addrspace(1) %p
  %low = call <2 x float> @llvm.maximumnum.v2f32(<2 x float> %x, <2 x float> <float -0.0, float -0.0>)
  %r = call <2 x float> @llvm.minimumnum.v2f32(<2 x float> %low, <2 x float> zeroinitializer)
  store <2 x float> %r, ptr addrspace(1) %p
  ret void
}
