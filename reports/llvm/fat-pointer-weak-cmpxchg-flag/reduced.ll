; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %cells, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %rsrc = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %cells, i16 0, i64 4096, i32 159744)
  %fat = addrspacecast ptr addrspace(8) %rsrc to ptr addrspace(7)
  %cell = getelementptr i32, ptr addrspace(7) %fat, i32 %id
  %pair = cmpxchg weak ptr addrspace(7) %cell, i32 1, i32 77 syncscope("agent") monotonic monotonic
  %won = extractvalue { i32, i1 } %pair, 1
  %r = select i1 %won, i32 111, i32 222
  %dst = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %dst
  ret void
}
