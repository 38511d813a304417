; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"seed":1672826210,"inputs":[1],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [128 x i8], ptr addrspace(1) %in, i32 %tid
  %x = load double, ptr addrspace(1) %p, align 4
  %nonzero = fcmp one double %x, 0.0
  %mask = call i64 @llvm.amdgcn.ballot.i64(i1 %nonzero)
  store i64 %mask, ptr addrspace(1) %p, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

declare i64 @llvm.amdgcn.ballot.i64(i1)
