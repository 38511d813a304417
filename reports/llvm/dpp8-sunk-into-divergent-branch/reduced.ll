; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 < %s
; wavecheck: {"format":1,"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  %x = add i32 %tid, 7
  %first = call i32 @llvm.amdgcn.mov.dpp8.i32(i32 %x, i32 0)
  %second = icmp eq i32 %tid, 1
  br i1 %second, label %then, label %exit

then:
  store i32 %first, ptr addrspace(1) %p, align 4
  br label %exit

exit:
  ret void
}

declare i32 @llvm.amdgcn.mov.dpp8.i32(i32, i32)
declare i32 @llvm.amdgcn.workitem.id.x()
