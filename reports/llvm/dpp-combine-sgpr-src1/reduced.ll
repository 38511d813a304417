; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  %first = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %tid, i32 0, i32 15, i32 15, i1 true)
  %sum = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %x, i32 %first)
  %carry = extractvalue { i32, i1 } %sum, 1
  %r = zext i1 %carry to i32
  store i32 %r, ptr addrspace(1) %p, align 4
  ret void
}

declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32, i32, i32, i1)

declare i32 @llvm.amdgcn.workitem.id.x()

declare { i32, i1 } @llvm.uadd.with.overflow.i32(i32, i32)
