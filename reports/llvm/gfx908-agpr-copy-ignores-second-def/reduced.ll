; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; wavecheck: {"format":1,"seed":4227854607,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %n) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [1008 x i8], ptr addrspace(1) %out, i32 %tid
  %acc = call <16 x i32> @llvm.amdgcn.mfma.i32.32x32x8i8(i32 0, i32 0, <16 x i32> zeroinitializer, i32 0, i32 0, i32 3)
  br label %loop

loop:
  %previous = phi <5 x float> [ <float 3.0, float -0.0, float 0.25, float 3.0, float -0.0>, %entry ], [ %next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %slice = shufflevector <16 x i32> %acc, <16 x i32> poison, <5 x i32> <i32 5, i32 6, i32 7, i32 8, i32 9>
  %next = bitcast <5 x i32> %slice to <5 x float>
  %i.next = add i32 %i, 1
  %again = icmp slt i32 %i.next, %n
  br i1 %again, label %loop, label %exit

exit:
  store <5 x float> %previous, ptr addrspace(1) %p, align 16
  ret void
}

declare <16 x i32> @llvm.amdgcn.mfma.i32.32x32x8i8(i32, i32, <16 x i32>, i32, i32, i32)

declare i32 @llvm.amdgcn.workitem.id.x()
