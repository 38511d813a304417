; RUN: llc -mtriple=amdgcn--amdpal -mcpu=gfx1201 < %s
; wavecheck: {"format":1,"block":[1,1,1],"seed":3450092369,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
target triple = "amdgcn--amdpal"

define amdgpu_vs void @k(ptr addrspace(1) %out) {
  %buffer = call ptr addrspace(7) @llvm.amdgcn.make.buffer.rsrc.p7.p1(ptr addrspace(1) %out, i16 0, i64 65536, i32 822243328)
  %byte = getelementptr i8, ptr addrspace(7) %buffer, i32 9
  %x = load i8, ptr addrspace(7) %byte, align 1
  %word = getelementptr i8, ptr addrspace(7) %buffer, i32 8
  store atomic i32 0, ptr addrspace(7) %word syncscope("agent") release, align 4
  %r = sext i8 %x to i32
  store i32 %r, ptr addrspace(1) %out
  ret void
}
