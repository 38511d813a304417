; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"block":[1,1,1],"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i1 %again, i32 %n) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = zext i32 %n to i64
  %high = and i64 %wide, 4294967296
  %always = icmp eq i64 %high, 0
  %seven = select i1 %always, i64 7, i64 0
  %low = trunc i64 %seven to i32
  %never = icmp sle i32 %low, 0
  br i1 %never, label %exit, label %loop

loop:
  br i1 %again, label %loop, label %write

write:
  %p = getelementptr i8, ptr addrspace(1) %out, i32 4
  store i32 %tid, ptr addrspace(1) %p, align 4
  %q = getelementptr i8, ptr addrspace(1) %out, i32 8
  store i64 %seven, ptr addrspace(1) %q, align 8
  br label %exit

exit:
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
