; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr half, ptr addrspace(1) %out, i32 %tid
  %x = uitofp i32 %tid to float
  %product = fmul float %x, -2.0
  %r = fptrunc float %product to half
  store half %r, ptr addrspace(1) %p, align 2
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
