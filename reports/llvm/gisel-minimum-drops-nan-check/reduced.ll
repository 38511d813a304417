; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"block":[1,1,1],"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llc-22: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %bits = or i32 %n, 32256
  %x = bitcast i32 %bits to <2 x half>
  %r = call <2 x half> @llvm.minimum.v2f16(<2 x half> <half 1.0, half 2.0>, <2 x half> %x)
  store <2 x half> %r, ptr addrspace(1) %out, align 4
  ret void
}

declare <2 x half> @llvm.minimum.v2f16(<2 x half>, <2 x half>)
