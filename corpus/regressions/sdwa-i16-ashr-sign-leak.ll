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
  %h = trunc i32 %a to i16
  %s = ashr i16 %h, 8
  %z = zext i16 %s to i32
  %t = add i32 %z, %b
  %r = sub i32 %t, %a
  %po = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  store i32 %r, ptr addrspace(1) %po
  ret void
}
