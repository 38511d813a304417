; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; EXPECT: embedded: clean
; EXPECT: llc-22: wrong-code
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workitem.id.x()

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %pa = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %tid, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %tid, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %s = ashr i32 %a, 24
  %sign = and i32 %s, 65280
  %low = and i32 %b, 255
  %top = shl i32 %b, 16
  %t = or i32 %sign, %low
  %r = or i32 %t, %top
  %po = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  store i32 %r, ptr addrspace(1) %po
  ret void
}
