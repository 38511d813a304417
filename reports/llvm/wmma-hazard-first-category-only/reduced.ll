; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: sync
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i1 %0, <8 x i32> %1) #0 {
b0:
  %v1 = call i32 @llvm.amdgcn.workitem.id.x()
  %v2 = getelementptr [128 x i8], ptr addrspace(1) %in, i32 %v1
  %v20 = getelementptr [2016 x i8], ptr addrspace(1) %out, i32 %v1
  br label %b7

b7:
  %v52 = load <16 x i32>, ptr addrspace(1) %v2, align 16
  %v53 = and <16 x i32> %v52, <i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1>
  %v60 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x128.f8f6f4.v8f32.v16i32.v8i32(i32 0, <16 x i32> %v53, i32 4, <8 x i32> zeroinitializer, i16 3, <8 x float> zeroinitializer)
  %v68 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x64.fp8.bf8.v8f32.v8i32(<8 x i32> zeroinitializer, <8 x i32> %1, i16 2, <8 x float> zeroinitializer, i1 false, i1 false)
  br i1 %0, label %b7, label %b10

b10:
  store <8 x float> %v68, ptr addrspace(1) %v2, align 16
  store <8 x float> %v60, ptr addrspace(1) %v20, align 16
  ret void
}

declare <8 x float> @llvm.amdgcn.wmma.f32.16x16x128.f8f6f4.v8f32.v16i32.v8i32(i32, <16 x i32>, i32, <8 x i32>, i16, <8 x float>)

declare <8 x float> @llvm.amdgcn.wmma.f32.16x16x64.fp8.bf8.v8f32.v8i32(<8 x i32>, <8 x i32>, i16, <8 x float>, i1, i1)

declare i32 @llvm.amdgcn.workitem.id.x()

attributes #0 = { "amdgpu-flat-work-group-size"="32,32" }
