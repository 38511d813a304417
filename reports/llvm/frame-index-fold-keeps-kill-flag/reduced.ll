; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -verify-machineinstrs < %s
; wavecheck: {"format":1,"flags":{"verify-machineinstrs":true},"seed":2789072033,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(i1 %skip, i32 %index, i1 %again) {
entry:
  %array = alloca [4 x i32], align 16, addrspace(5)
  br i1 %skip, label %latch, label %body

latch:
  br label %body

body:
  %more = phi i1 [ %again, %entry ], [ false, %latch ]
  %flat = addrspacecast ptr addrspace(5) %array to ptr
  %masked = and i32 %index, 3
  %p = getelementptr i32, ptr %flat, i32 %masked
  store i32 0, ptr %p, align 4
  br i1 %more, label %latch, label %exit

exit:
  ret void
}
