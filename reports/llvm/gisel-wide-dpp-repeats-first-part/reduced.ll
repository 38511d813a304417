; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -global-isel < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <8 x half>, ptr addrspace(1) %in, i32 %id
  %x = load <8 x half>, ptr addrspace(1) %from
  %y = call <8 x half> @llvm.amdgcn.update.dpp.v8f16(<8 x half> zeroinitializer, <8 x half> %x, i32 337, i32 15, i32 15, i1 false)
  %to = getelementptr <8 x half>, ptr addrspace(1) %out, i32 %id
  store <8 x half> %y, ptr addrspace(1) %to
  ret void
}
