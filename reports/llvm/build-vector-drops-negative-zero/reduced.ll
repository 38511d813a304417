; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 < %s
; wavecheck: {"format":1,"seed":2590893333,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, half %x) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [1008 x i8], ptr addrspace(1) %out, i32 %tid
  %r = insertelement <2 x half> <half 0xH3800, half 0xH8000>, half %x, i32 0
  store <2 x half> %r, ptr addrspace(1) %p, align 8
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
