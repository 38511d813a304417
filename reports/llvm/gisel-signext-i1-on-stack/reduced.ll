; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true}}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define internal void @f(ptr addrspace(1) %out, <32 x i32> %fill, i1 signext %flag) {
  %wide = sext i1 %flag to i32
  store i32 %wide, ptr addrspace(1) %out, align 4
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  call void @f(ptr addrspace(1) %p, <32 x i32> zeroinitializer, i1 signext true)
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
