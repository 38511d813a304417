; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %x = load <2 x i32>, ptr addrspace(1) %in, align 8
  %x0 = extractelement <2 x i32> %x, i32 0
  %x1 = extractelement <2 x i32> %x, i32 1
  %t0 = trunc i32 %x0 to i16
  %t1 = trunc i32 %x1 to i16
  %low = insertelement <2 x i16> poison, i16 %t1, i32 0
  %r = insertelement <2 x i16> %low, i16 %t0, i32 1
  store <2 x i16> %r, ptr addrspace(1) %out, align 4
  ret void
}
