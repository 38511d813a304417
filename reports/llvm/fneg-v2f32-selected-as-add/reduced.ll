; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <2 x float>, ptr addrspace(1) %out, i32 %tid
  %nan = add i32 %tid, 2139095041
  %bits = insertelement <2 x i32> zeroinitializer, i32 %nan, i32 0
  %x = bitcast <2 x i32> %bits to <2 x float>
  %r = fneg <2 x float> %x
  store <2 x float> %r, ptr addrspace(1) %p, align 8
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
