; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true}}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: crash
; EXPECT: llc-21: crash
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x i32> %a, <4 x i32> %b, i1 %again) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %tid
  br label %loop

loop:
  %first = call <4 x i32> @llvm.amdgcn.smfmac.i32.16x16x64.i8(<2 x i32> %a, <4 x i32> %b, <4 x i32> zeroinitializer, i32 17476, i32 0, i32 0)
  %second = call <4 x i32> @llvm.amdgcn.smfmac.i32.16x16x64.i8(<2 x i32> %a, <4 x i32> %b, <4 x i32> %first, i32 17476, i32 0, i32 0)
  br i1 %again, label %loop, label %exit

exit:
  store <4 x i32> %second, ptr addrspace(1) %p, align 16
  ret void
}

declare <4 x i32> @llvm.amdgcn.smfmac.i32.16x16x64.i8(<2 x i32>, <4 x i32>, <4 x i32>, i32, i32, i32)
declare i32 @llvm.amdgcn.workitem.id.x()
