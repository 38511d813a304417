; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, half %x, half %y) {
  %nx = fneg half %x
  %ny = fneg half %y
  %r = call half @llvm.fma.f16(half %ny, half 0.0, half %nx)
  store half %r, ptr addrspace(1) %out
  ret void
}
