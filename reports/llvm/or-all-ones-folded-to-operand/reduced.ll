; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i64, ptr addrspace(1) %data, i32 %id
  %x = load i64, ptr addrspace(1) %p
  %r = or i64 %x, -17
  store i64 %r, ptr addrspace(1) %p
  ret void
}
