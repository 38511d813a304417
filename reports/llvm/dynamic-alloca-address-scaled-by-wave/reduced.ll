; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; EXPECT: llvm-23: liveness
; EXPECT: llc-22: liveness
; EXPECT: llc-21: liveness
; EXPECT: llc-20: liveness
; EXPECT: llc-19: liveness
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  %index = and i32 %n, 1
  %count = add i32 %index, 1
  %slots = alloca i32, i32 %count, align 4, addrspace(5)
  store i32 7, ptr addrspace(5) %slots, align 4
  %last = getelementptr i32, ptr addrspace(5) %slots, i32 %index
  %r = load i32, ptr addrspace(5) %last, align 4
  store i32 %r, ptr addrspace(1) %p, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
