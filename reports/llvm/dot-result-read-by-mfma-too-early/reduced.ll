; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: sync
; EXPECT: llc-22: sync
; EXPECT: llc-21: sync
; EXPECT: llc-20: sync
; EXPECT: llc-19: sync
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <16 x i32>, ptr addrspace(1) %out, i32 %id
  %dot = call i32 @llvm.amdgcn.udot8(i32 %x, i32 %id, i32 0, i1 false)
  %r = call <16 x i32> @llvm.amdgcn.mfma.i32.16x16x4i8(i32 %dot, i32 %id, <16 x i32> zeroinitializer, i32 0, i32 0, i32 0)
  store <16 x i32> %r, ptr addrspace(1) %p, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

declare i32 @llvm.amdgcn.udot8(i32, i32, i32, i1)

declare <16 x i32> @llvm.amdgcn.mfma.i32.16x16x4i8(i32, i32, <16 x i32>, i32, i32, i32)
