; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; wavecheck: {"format":1,"seed":2191240066,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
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
  %x = load i32, ptr addrspace(1) %p, align 4
  %top = and i32 %x, -16777216
  %shifted = ashr i32 %x, 8
  %r = or i32 %top, %shifted
  store i32 %r, ptr addrspace(1) %p, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
