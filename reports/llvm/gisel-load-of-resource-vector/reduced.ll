; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -global-isel < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: rejected
; EXPECT: llc-19: rejected
target triple = "amdgcn"

define amdgpu_kernel void @k(ptr addrspace(1) %in) {
  %buffers = load <2 x ptr addrspace(8)>, ptr addrspace(1) %in, align 1
  %buffer = extractelement <2 x ptr addrspace(8)> %buffers, i32 0
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 0, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  ret void
}
