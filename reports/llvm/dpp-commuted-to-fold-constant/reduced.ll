; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %moved = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 0, i32 0, i32 15, i32 15, i1 true)
  %r = call i32 @llvm.usub.sat.i32(i32 %moved, i32 %id)
  store i32 %r, ptr addrspace(1) %p
  ret void
}
