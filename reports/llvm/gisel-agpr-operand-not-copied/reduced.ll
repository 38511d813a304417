; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x i32> %x) {
  %a = call <2 x i32> asm "", "=a,0"(<2 x i32> %x)
  %w = bitcast <2 x i32> %a to i64
  %r = uitofp i64 %w to float
  store float %r, ptr addrspace(1) %out
  ret void
}
