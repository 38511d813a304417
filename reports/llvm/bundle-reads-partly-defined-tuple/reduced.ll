; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -verify-machineinstrs < %s
; wavecheck: {"format":1,"flags":{"verify-machineinstrs":true},"seed":3977785291,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %0, i1 %1, <16 x i32> %2, <16 x i32> %3, i1 %4) #0 {
b0:
  %v3 = call i32 @llvm.amdgcn.workitem.id.y()
  %v6 = getelementptr [128 x i8], ptr addrspace(1) null, i32 %v3
  %v13 = load <16 x i32>, ptr addrspace(1) %v6, align 16
  %5 = load i64, ptr addrspace(1) %v6, align 4
  switch i64 %5, label %b3 [
    i64 3, label %b2
    i64 2, label %b5
  ]

b2:
  %v21 = phi <16 x i32> [ %v13, %b0 ], [ %v90, %b5 ]
  br i1 %4, label %b5, label %b3

b3:
  br label %b6

b5:
  %v77 = phi <16 x i32> [ %v21, %b2 ], [ %3, %b0 ]
  %v80 = shufflevector <16 x i32> %v77, <16 x i32> poison, <2 x i32> <i32 6, i32 7>
  %v90 = shufflevector <2 x i32> %v80, <2 x i32> poison, <16 x i32> <i32 1, i32 0, i32 1, i32 0, i32 1, i32 0, i32 1, i32 0, i32 1, i32 0, i32 1, i32 0, i32 1, i32 0, i32 1, i32 0>
  store <16 x i32> %v77, ptr addrspace(1) null, align 16
  br i1 %1, label %b2, label %b6

b6:
  %v98 = phi <16 x i32> [ %v13, %b3 ], [ %v90, %b5 ]
  %v99 = phi <16 x i32> [ zeroinitializer, %b3 ], [ %2, %b5 ]
  store <16 x i32> %v98, ptr addrspace(1) %0, align 16
  store <16 x i32> %v99, ptr addrspace(1) null, align 16
  store i32 %v3, ptr addrspace(1) null, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.y()

attributes #0 = { "amdgpu-waves-per-eu"="8" "amdgpu-agpr-alloc"="6" }
