; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i16, ptr addrspace(1) %out, i32 %id
  %shifted = shl i32 %id, 8
  %byte = trunc i32 %shifted to i8
  %wide = zext i8 %byte to i32
  %half = trunc i32 %wide to i16
  %r = add i16 %half, 1
  store i16 %r, ptr addrspace(1) %p
  ret void
}
