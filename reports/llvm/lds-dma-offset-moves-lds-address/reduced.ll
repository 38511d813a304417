; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90c < %s
; wavecheck: {"format":1,"seed":1125565862,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: resource
; EXPECT: llc-22: resource
; EXPECT: llc-21: resource
; EXPECT: llc-20: resource
target triple = "amdgcn-amd-amdhsa"

@g0 = internal addrspace(3) global [256 x i8] poison, align 16
@g1 = internal addrspace(3) global [256 x i8] poison, align 16

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %1 = call i32 @llvm.amdgcn.workitem.id.x()
  %2 = getelementptr [128 x i8], ptr addrspace(1) %in, i32 %1
  %3 = getelementptr [1008 x i8], ptr addrspace(1) %out, i32 %1
  %4 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %1)
  %5 = getelementptr [4 x i8], ptr addrspace(3) @g0, i32 %4
  %6 = getelementptr i8, ptr addrspace(1) %2, i32 612
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %6, ptr addrspace(3) %5, i32 4, i32 0, i32 0)
  %7 = getelementptr i8, ptr addrspace(1) %2, i32 1
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %7, ptr addrspace(3) @g1, i32 4, i32 0, i32 0)
  store i32 0, ptr addrspace(1) %3, align 8
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

declare i32 @llvm.amdgcn.readfirstlane.i32(i32)

declare void @llvm.amdgcn.global.load.lds(ptr addrspace(1), ptr addrspace(3), i32, i32, i32)
