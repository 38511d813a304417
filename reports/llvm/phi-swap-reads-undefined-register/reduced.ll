; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -verify-machineinstrs < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(i1 %0) {
  %2 = call i32 @llvm.amdgcn.workitem.id.x()
  %3 = getelementptr [128 x i8], ptr addrspace(1) null, i32 %2
  %4 = load <3 x i32>, ptr addrspace(1) %3, align 16
  br label %5

5:
  %6 = phi <3 x i32> [ zeroinitializer, %1 ], [ %7, %5 ]
  %7 = phi <3 x i32> [ %4, %1 ], [ %8, %5 ]
  %8 = insertelement <3 x i32> %6, i32 0, i32 0
  br i1 %0, label %5, label %9

9:
  store <3 x i32> %7, ptr addrspace(1) null, align 16
  ret void
}
