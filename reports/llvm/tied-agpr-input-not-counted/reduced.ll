; RUN: opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -passes=amdgpu-attributor -S < %s | llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; wavecheck: {"format":1,"flags":{"llvm-passes":"amdgpu-attributor"},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {
  %r = call <8 x i32> asm "", "=a,a,0"(float %x, <8 x i32> zeroinitializer)
  store <8 x i32> %r, ptr addrspace(1) %out
  ret void
}
