; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel -verify-machineinstrs < %s
; wavecheck: {"format":1,"flags":{"global-isel":true,"verify-machineinstrs":true},"promise":"compiles"}
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: crash
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <3 x i32> %x) {
entry:
  %flipped = xor <3 x i32> %x, <i32 1, i32 1, i32 1>
  %wide = bitcast <3 x i32> %flipped to i96
  %narrow = trunc i96 %wide to i65
  %odd = xor i65 %narrow, 1
  %r = zext i65 %odd to i96
  store i96 %r, ptr addrspace(1) %out, align 4
  ret void
}
