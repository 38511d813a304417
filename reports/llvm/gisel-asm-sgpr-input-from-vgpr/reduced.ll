; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x half> %x) {
  %y = fadd <2 x half> %x, %x
  %r = call <2 x half> asm "", "=s,0"(<2 x half> %y)
  store <2 x half> %r, ptr addrspace(1) %out
  ret void
}
