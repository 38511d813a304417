; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"seed":2443436271,"inputs":[5],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, bfloat %z) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [128 x i8], ptr addrspace(1) %in, i32 %tid
  %y = load bfloat, ptr addrspace(1) %p, align 4
  %r = call bfloat @llvm.fma.bf16(bfloat 0xRC320, bfloat %y, bfloat %z)
  store bfloat %r, ptr addrspace(1) %p, align 2
  ret void
}

declare bfloat @llvm.fma.bf16(bfloat, bfloat, bfloat)

declare i32 @llvm.amdgcn.workitem.id.x()
