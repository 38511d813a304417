; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -verify-machineinstrs < %s
; wavecheck: {"format":1,"flags":{"verify-machineinstrs":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %x = load half, ptr addrspace(1) %in, align 4
  %r = call half @llvm.fma.f16(half 0.0, half %x, half 0.0)
  store half %r, ptr addrspace(1) %out
  ret void
}
