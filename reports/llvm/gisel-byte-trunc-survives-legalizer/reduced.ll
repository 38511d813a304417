; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"block":[1,1,1],"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: crash
; EXPECT: llc-21: crash
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(<4 x i1> %mask, i16 %x, ptr addrspace(1) %p, ptr addrspace(1) %q) {
entry:
  %byte = trunc i16 %x to i8
  %pair = insertelement <2 x i8> <i8 1, i8 1>, i8 %byte, i32 1
  %wide = zext i16 %x to i32
  %bytes = bitcast i32 %wide to <4 x i8>
  %bits = trunc <4 x i8> %bytes to <4 x i1>
  %flipped = xor <4 x i1> %mask, %bits
  %r = zext <4 x i1> %flipped to <4 x i8>
  store <2 x i8> %pair, ptr addrspace(1) %p, align 2
  store <4 x i8> %r, ptr addrspace(1) %q, align 4
  ret void
}
