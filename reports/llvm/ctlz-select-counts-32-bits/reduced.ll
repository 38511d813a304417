; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i16, ptr addrspace(1) %in, i32 %t
  %v = load i16, ptr addrspace(1) %p
  %n = call i16 @llvm.ctlz.i16(i16 %v, i1 false)
  %z = icmp eq i16 %v, 0
  %r = select i1 %z, i16 -1, i16 %n
  %q = getelementptr i16, ptr addrspace(1) %out, i32 %t
  store i16 %r, ptr addrspace(1) %q
  ret void
}
