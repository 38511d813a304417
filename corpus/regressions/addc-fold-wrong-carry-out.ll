; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; EXPECT: embedded: clean
; EXPECT: llc-22: wrong-code
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workitem.id.x()
declare {i32, i1} @llvm.uadd.with.overflow.i32(i32, i32)

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %pa = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %tid, i32 0
  %a = load i32, ptr addrspace(1) %pa
  %pb = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %tid, i32 1
  %b = load i32, ptr addrspace(1) %pb
  %pc = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %tid, i32 2
  %c = load i32, ptr addrspace(1) %pc
  %pd = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %tid, i32 3
  %d = load i32, ptr addrspace(1) %pd
  %sum = add i32 %a, %b
  %lo = call {i32, i1} @llvm.uadd.with.overflow.i32(i32 %c, i32 %d)
  %cin = extractvalue {i32, i1} %lo, 1
  %lov = extractvalue {i32, i1} %lo, 0
  %cz = zext i1 %cin to i32
  %hi = call {i32, i1} @llvm.uadd.with.overflow.i32(i32 %sum, i32 %cz)
  %hiv = extractvalue {i32, i1} %hi, 0
  %cout = extractvalue {i32, i1} %hi, 1
  %t = xor i32 %hiv, %lov
  %r = select i1 %cout, i32 77, i32 %t
  %po = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  store i32 %r, ptr addrspace(1) %po
  ret void
}
