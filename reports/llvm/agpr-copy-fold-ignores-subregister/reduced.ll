; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O3 -global-isel < %s
; wavecheck: {"format":1,"flags":{"O":3,"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: crash
; EXPECT: llc-22: liveness
; EXPECT: llc-21: liveness
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %p = getelementptr i8, ptr addrspace(1) %in, i32 28
  %wide = load <4 x double>, ptr addrspace(1) %p, align 4
  %q = getelementptr i8, ptr addrspace(1) %in, i32 32
  %three = load <3 x i32>, ptr addrspace(1) %q, align 16
  call void asm sideeffect "", "v"(<4 x double> %wide)
  %r = call <3 x i32> asm sideeffect "", "=a,0"(<3 x i32> %three)
  store <3 x i32> %r, ptr addrspace(1) %out, align 16
  ret void
}
