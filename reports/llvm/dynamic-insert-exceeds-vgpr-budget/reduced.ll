; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: rejected
; EXPECT: llc-19: rejected
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) #0 {
entry:
  %index = and i32 %n, 31
  %v = insertelement <32 x i32> zeroinitializer, i32 1, i32 %index
  store <32 x i32> %v, ptr addrspace(1) %out, align 16
  ret void
}

attributes #0 = { "amdgpu-waves-per-eu"="8" }
