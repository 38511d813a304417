; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1150 < %s
; wavecheck: {"format":1,"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: rejected
; EXPECT: llc-19: rejected
target triple = "amdgcn-amd-amdhsa"

@shared = internal addrspace(3) global [64 x i8] poison, align 16

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %i) #0 {
  %a = alloca [16 x i32], align 16, addrspace(5)
  %b = alloca [16 x i32], align 16, addrspace(5)
  %slot = and i32 %i, 15
  %first = getelementptr inbounds [4 x i8], ptr addrspace(5) %a, i32 %slot
  store i32 1, ptr addrspace(5) %first
  %index = load i32, ptr addrspace(5) %first
  %at = getelementptr inbounds [4 x i8], ptr addrspace(5) %b, i32 %index
  store i32 0, ptr addrspace(5) %at
  %x = load i32, ptr addrspace(5) %at
  store i32 %x, ptr addrspace(1) %out
  store i8 0, ptr addrspace(3) @shared
  ret void
}

attributes #0 = { "amdgpu-waves-per-eu"="10,10" }
