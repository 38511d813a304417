; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: rejected
; EXPECT: llc-19: rejected
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {
  %y = fadd float %x, 1.0
  %r = call float asm "", "=s,0"(float %y)
  store float %r, ptr addrspace(1) %out
  ret void
}
