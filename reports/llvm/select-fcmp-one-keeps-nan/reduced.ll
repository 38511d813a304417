; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; wavecheck: {"format":1,"block":[32,1,1],"seed":2332960261,"inputs":[1],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [2016 x i8], ptr addrspace(1) %out, i32 %tid
  %x = load float, ptr addrspace(1) %in, align 4
  %differs = fcmp one float %x, 3.0
  %r = select i1 %differs, float %x, float 3.0
  store float %r, ptr addrspace(1) %p, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
