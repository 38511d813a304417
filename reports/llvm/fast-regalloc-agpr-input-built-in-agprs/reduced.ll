; RUN: opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -passes=amdgpu-attributor -S < %s | llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O0
; wavecheck: {"format":1,"flags":{"O":0,"llvm-passes":"amdgpu-attributor"},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k() {
entry:
  call void asm sideeffect "", "a"(<16 x float> zeroinitializer)
  ret void
}
