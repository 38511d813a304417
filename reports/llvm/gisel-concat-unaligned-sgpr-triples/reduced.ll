; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"block":[1,1,1],"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: crash
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %three = load <3 x i32>, ptr addrspace(1) %in, align 16
  %nine = shufflevector <3 x i32> %three, <3 x i32> poison, <9 x i32> <i32 0, i32 1, i32 2, i32 0, i32 1, i32 2, i32 0, i32 1, i32 2>
  %same = call <9 x i32> asm sideeffect "", "=v,0"(<9 x i32> %nine)
  store <9 x i32> %same, ptr addrspace(1) %out, align 4
  ret void
}
