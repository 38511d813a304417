; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: llvm-23: clean
; EXPECT: llc-22: sync
; EXPECT: llc-21: sync
; EXPECT: llc-20: sync
; EXPECT: llc-19: sync
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %data, ptr addrspace(1) %flag, ptr addrspace(1) %count) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %d = getelementptr i32, ptr addrspace(1) %data, i32 %id
  store i32 %id, ptr addrspace(1) %d
  %c = getelementptr i32, ptr addrspace(1) %count, i32 %id
  %seq = load i32, ptr addrspace(1) %c
  %next = add i32 %seq, 1
  %f = getelementptr i32, ptr addrspace(1) %flag, i32 %id
  store atomic i32 %next, ptr addrspace(1) %f syncscope("agent") release, align 4
  ret void
}
