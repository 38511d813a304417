; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 < %s
; wavecheck: {"format":1,"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
entry:
  %low = icmp ult i32 %x, 4
  %high = icmp ult i32 %x, 8
  %first = insertelement <2 x i1> poison, i1 %low, i32 0
  %mask = insertelement <2 x i1> %first, i1 %high, i32 1
  %bits = select <2 x i1> %mask, <2 x i32> <i32 1, i32 1>, <2 x i32> <i32 2, i32 2>
  %floats = bitcast <2 x i32> %bits to <2 x float>
  %r = fneg <2 x float> %floats
  store <2 x float> %r, ptr addrspace(1) %out, align 8
  ret void
}
