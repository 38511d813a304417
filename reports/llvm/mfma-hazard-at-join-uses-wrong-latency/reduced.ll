; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: sync
; EXPECT: llc-22: sync
; EXPECT: llc-21: sync
; EXPECT: llc-20: sync
; EXPECT: llc-19: sync
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i1 %c) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <4 x float>, ptr addrspace(1) %out, i32 %tid
  %short = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x1f32(float 1.0, float 1.0, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  br i1 %c, label %then, label %join

then:
  %long = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float 2.0, float 2.0, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  br label %join

join:
  %r = phi <4 x float> [ %short, %entry ], [ %long, %then ]
  store <4 x float> %r, ptr addrspace(1) %p, align 16
  ret void
}
