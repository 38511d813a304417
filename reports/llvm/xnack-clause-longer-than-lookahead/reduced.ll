; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -mattr=+xnack < %s
; EXPECT: llvm-23: sync
; EXPECT: llc-22: sync
; EXPECT: llc-21: sync
; EXPECT: llc-20: sync
; EXPECT: llc-19: sync
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [128 x i8], ptr addrspace(1) %in, i32 %id
  %to = getelementptr [1008 x i8], ptr addrspace(1) %out, i32 %id
  %far = getelementptr i8, ptr addrspace(1) %from, i32 8176
  %a = load <8 x i32>, ptr addrspace(1) %far, align 16
  %b = load i64, ptr addrspace(1) %from, align 4
  %c = load <8 x i64>, ptr addrspace(1) %from, align 4
  %next = getelementptr i32, ptr addrspace(1) %from, i32 1
  %d = load <2 x i32>, ptr addrspace(1) %next, align 4
  store <8 x i32> %a, ptr addrspace(1) %to, align 16
  store i64 %b, ptr addrspace(1) %from, align 8
  store <8 x i64> %c, ptr addrspace(1) %to, align 16
  store <2 x i32> %d, ptr addrspace(1) %to, align 8
  ret void
}
