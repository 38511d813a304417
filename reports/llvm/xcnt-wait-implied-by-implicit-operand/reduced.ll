; RUN: llc -mtriple=amdgcn--amdpal -mcpu=gfx1251 -O0 < %s
; EXPECT: llvm-23: sync
; EXPECT: llc-22: sync
target triple = "amdgcn--amdpal"

define amdgpu_cs void @k(<16 x i32> %0, i1 %1, ptr addrspace(1) %2) #0 {
  br label %4

4:
  %5 = phi <8 x float> [ zeroinitializer, %3 ], [ %9, %6 ]
  br i1 %1, label %6, label %10

6:
  %7 = shufflevector <8 x float> %5, <8 x float> poison, <16 x i32> <i32 4, i32 5, i32 6, i32 7, i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 0, i32 1, i32 2, i32 3>
  %8 = call <16 x float> @llvm.amdgcn.wmma.f32.32x16x128.f4.v16f32.v16i32.v8i32(<16 x i32> zeroinitializer, <8 x i32> zeroinitializer, i16 0, <16 x float> %7)
  %9 = call <8 x float> @llvm.amdgcn.swmmac.f32.16x16x128.fp8.bf8.v8f32.v8i32.v16i32.i64(<8 x i32> zeroinitializer, <16 x i32> %0, <8 x float> %5, i64 0, i1 false, i1 false)
  store <16 x float> %8, ptr addrspace(1) %2, align 16
  br label %4

10:
  ret void
}



attributes #0 = { "amdgpu-waves-per-eu"="16" }
