; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; wavecheck: {"format":1,"block":[32,1,1],"seed":304469682,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x bfloat> %x) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [2016 x i8], ptr addrspace(1) %out, i32 %tid
  %r = call <2 x bfloat> @llvm.fma.v2bf16(<2 x bfloat> %x, <2 x bfloat> <bfloat 0xRC000, bfloat 0xRC000>, <2 x bfloat> zeroinitializer)
  store <2 x bfloat> %r, ptr addrspace(1) %p, align 4
  ret void
}

declare <2 x bfloat> @llvm.fma.v2bf16(<2 x bfloat>, <2 x bfloat>, <2 x bfloat>)

declare i32 @llvm.amdgcn.workitem.id.x()
