; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1033 < %s
; EXPECT: llvm-23: inconclusive
; EXPECT: llc-22: sync
target triple = "amdgcn-amd-amdhsa"

@g0 = external addrspace(3) global [0 x i8], align 16
@g1 = internal addrspace(3) global [256 x i8] poison, align 16

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %1 = call i32 @llvm.amdgcn.workitem.id.x()
  %2 = getelementptr [1008 x i8], ptr addrspace(1) %out, i32 %1
  %3 = load <2 x i16>, ptr addrspace(1) %in, align 4
  fence syncscope("workgroup") acquire
  %4 = load i8, ptr addrspace(3) @g0, align 1
  %5 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %1)
  %6 = getelementptr [4 x i8], ptr addrspace(3) @g1, i32 %5
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) %6, i32 4, i32 0, i32 0)
  fence syncscope("workgroup") release
  %7 = bitcast <2 x i16> %3 to i32
  %8 = zext i8 %4 to i32
  %9 = add i32 %7, %8
  store i32 %9, ptr addrspace(1) %2, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

declare i32 @llvm.amdgcn.readfirstlane.i32(i32)

declare void @llvm.amdgcn.global.load.lds(ptr addrspace(1), ptr addrspace(3), i32, i32, i32)
