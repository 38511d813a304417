; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %q
  %t = trunc i32 %x to i16
  %r = insertelement <2 x i16> <i16 1, i16 1>, i16 %t, i32 1
  store <2 x i16> %r, ptr addrspace(1) %q
  ret void
}
