; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -verify-machineinstrs < %s
; wavecheck: {"format":1,"flags":{"verify-machineinstrs":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  call void asm sideeffect "", "~{memory}"()
  %x = load <4 x i32>, ptr addrspace(1) %in, align 16
  %pair = shufflevector <4 x i32> %x, <4 x i32> poison, <2 x i32> <i32 3, i32 1>
  %r = call i32 asm "v_mov_b32 $0, s21", "=v,{s[20:21]}"(<2 x i32> %pair)
  store i32 %r, ptr addrspace(1) %out, align 4
  ret void
}
