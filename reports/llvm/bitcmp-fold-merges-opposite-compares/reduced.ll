; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64 < %s
; wavecheck: {"format":1,"seed":1973572642,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [1008 x i8], ptr addrspace(1) %out, i32 %tid
  %index = and i32 %n, 1
  %r = insertelement <2 x i64> <i64 1, i64 1>, i64 6, i32 %index
  store <2 x i64> %r, ptr addrspace(1) %p, align 16
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
