; RUN: opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -passes=amdgpu-attributor -S < %s | llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; wavecheck: {"format":1,"flags":{"llvm-passes":"amdgpu-attributor"},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k() #0 {
entry:
  %v = call <4 x i32> asm sideeffect "", "=v"()
  %a = call { i32, <16 x i32> } asm sideeffect "", "=a,=a,{a[28:29]}"(i64 0)
  ret void
}

attributes #0 = { "amdgpu-waves-per-eu"="8,8" }
