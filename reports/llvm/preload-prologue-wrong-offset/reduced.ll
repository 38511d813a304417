; RUN: llc -mtriple=amdgcn-- -mcpu=gfx942 < %s
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: clean
target triple = "amdgcn--"

define amdgpu_kernel void @k(ptr addrspace(1) inreg %out, i32 inreg %bias) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %r = add i32 %id, %bias
  %dst = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %dst
  ret void
}
