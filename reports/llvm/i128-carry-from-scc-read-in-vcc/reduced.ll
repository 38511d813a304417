; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: liveness
; EXPECT: llc-21: liveness
; EXPECT: llc-20: liveness
; EXPECT: llc-19: liveness
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %low) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i128, ptr addrspace(1) %out, i32 %tid
  %high = zext i32 %tid to i64
  %half = insertelement <2 x i64> poison, i64 %low, i32 0
  %both = insertelement <2 x i64> %half, i64 %high, i32 1
  %x = bitcast <2 x i64> %both to i128
  %r = add i128 %x, 1
  store i128 %r, ptr addrspace(1) %p, align 16
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
