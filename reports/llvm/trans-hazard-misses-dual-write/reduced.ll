; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -O1 < %s
; EXPECT: llvm-23: sync
; EXPECT: llc-22: clean
; EXPECT: llc-21: sync
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %1 = call i32 @llvm.amdgcn.workitem.id.x()
  %2 = getelementptr [128 x i8], ptr addrspace(1) %in, i32 %1
  %3 = getelementptr [1008 x i8], ptr addrspace(1) %out, i32 %1
  %4 = load i32, ptr addrspace(1) %2, align 4
  %5 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %4)
  %6 = load <2 x float>, ptr addrspace(1) %2, align 4
  %7 = call <2 x float> @llvm.cos.v2f32(<2 x float> %6)
  store <2 x float> %7, ptr addrspace(1) %3, align 8
  store i32 %5, ptr addrspace(1) %2, align 4
  store i32 0, ptr addrspace(1) %3, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

declare i32 @llvm.amdgcn.readfirstlane.i32(i32)

declare <2 x float> @llvm.cos.v2f32(<2 x float>)
