; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -O0 < %s
; wavecheck: {"format":1,"flags":{"O":0}}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <16 x i32> %s0, <4 x i32> %s1) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  br label %pre

pre:
  call void asm sideeffect "", "s,s"(<16 x i32> %s0, <4 x i32> %s1)
  br i1 false, label %side, label %head

side:
  br label %head

head:
  %i = phi i32 [ 0, %pre ], [ 1, %side ]
  %early = icmp ult i32 %tid, 4
  br i1 %early, label %exit, label %latch

latch:
  %again = icmp ult i32 %i, 1
  br i1 %again, label %side, label %late

late:
  store i32 1, ptr addrspace(1) %p, align 4
  br label %exit

exit:
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
