; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -O0 < %s
; wavecheck: {"format":1,"flags":{"O":0},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: inconclusive
; EXPECT: llc-22: rejected

define amdgpu_kernel void @k() #0 {
b0:
  %v2 = call i32 @llvm.amdgcn.workitem.id.x()
  %v3 = getelementptr [128 x i8], ptr addrspace(1) null, i32 %v2
  br label %b12

b12:
  %v116 = phi <8 x float> [ zeroinitializer, %b0 ], [ %v187, %b14 ]
  %v153 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x128.f8f6f4.v8f32.v16i32.v16i32(i32 0, <16 x i32> zeroinitializer, i32 0, <16 x i32> zeroinitializer, i16 0, <8 x float> %v116)
  store i32 0, ptr addrspace(1) null, align 8
  br label %b14

b14:
  %v180 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x4.f32.v8f32.v2f32(i1 false, <2 x float> zeroinitializer, i1 false, <2 x float> zeroinitializer, i16 0, <8 x float> %v153, i1 false, i1 false)
  %v187 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x128.bf8.fp8.v8f32.v16i32(<16 x i32> zeroinitializer, <16 x i32> zeroinitializer, i16 0, <8 x float> zeroinitializer, i1 false, i1 false)
  %0 = load <16 x i32>, ptr addrspace(1) null, align 4
  %1 = load <16 x i32>, ptr addrspace(1) %v3, align 4
  %v195 = or <16 x i32> %1, <i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1, i32 1>
  %v196 = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x128.fp8.bf8.v8f32.v16i32(<16 x i32> %0, <16 x i32> %v195, i16 1, <8 x float> %v180, i1 false, i1 false)
  %v197 = add i32 0, 1
  %v198 = icmp ult i32 0, %v2
  br i1 %v198, label %b12, label %b15

b15:
  store <8 x float> %v196, ptr addrspace(1) null, align 16
  store i32 %v197, ptr addrspace(1) null, align 4
  ret void
}

declare <8 x float> @llvm.amdgcn.wmma.f32.16x16x128.bf8.fp8.v8f32.v16i32(<16 x i32>, <16 x i32>, i16, <8 x float>, i1, i1)

declare <8 x float> @llvm.amdgcn.wmma.f32.16x16x128.f8f6f4.v8f32.v16i32.v16i32(i32, <16 x i32>, i32, <16 x i32>, i16, <8 x float>)

declare <8 x float> @llvm.amdgcn.wmma.f32.16x16x128.fp8.bf8.v8f32.v16i32(<16 x i32>, <16 x i32>, i16, <8 x float>, i1, i1)

declare <8 x float> @llvm.amdgcn.wmma.f32.16x16x4.f32.v8f32.v2f32(i1, <2 x float>, i1, <2 x float>, i16, <8 x float>, i1, i1)

declare i32 @llvm.amdgcn.workitem.id.x()

attributes #0 = { "amdgpu-waves-per-eu"="16" }
