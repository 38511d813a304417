; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O0 -global-isel < %s
; wavecheck: {"format":1,"flags":{"O":0,"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: liveness
; EXPECT: llc-21: liveness
; EXPECT: llc-20: liveness
; EXPECT: llc-19: liveness
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <8 x i16>, ptr addrspace(1) %in, i32 %tid
  %to = getelementptr <8 x i16>, ptr addrspace(1) %out, i32 %tid
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = load <8 x i16>, ptr addrspace(1) %from, align 16
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %tid
  br i1 %again, label %loop, label %exit

exit:
  store <8 x i16> %v, ptr addrspace(1) %to, align 16
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
