; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"block":[1,1,1],"seed":3063713462,"inputs":[0],"promise":"compiles"}
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %x = load half, ptr addrspace(1) %in, align 2
  %negated = fneg half %x
  %r = call half @llvm.copysign.f16(half 1.0, half %negated)
  store half %r, ptr addrspace(1) %out, align 4
  ret void
}

declare half @llvm.copysign.f16(half, half)
