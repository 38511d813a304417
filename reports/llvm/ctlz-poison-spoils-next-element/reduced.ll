; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <4 x i8>, ptr addrspace(1) %p, i32 %id
  %x = load <4 x i8>, ptr addrspace(1) %at
  %n = call <4 x i8> @llvm.ctlz.v4i8(<4 x i8> %x, i1 true)
  store <4 x i8> %n, ptr addrspace(1) %at
  ret void
}
