; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
; EXPECT: llc-21: crash
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <4 x i8> %x) {
entry:
  %squares = mul <4 x i8> %x, %x
  %sum = call i8 @llvm.vector.reduce.add.v4i8(<4 x i8> %squares)
  store i8 %sum, ptr addrspace(1) %out, align 1
  ret void
}
