; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: crash
; EXPECT: llc-21: crash
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, i1 %c, <8 x half> %v) {
entry:
  br label %loop
loop:
  %p = phi <8 x half> [ %v, %entry ], [ %n, %loop ]
  %n = insertelement <8 x half> %p, half 0.0, i32 2
  br i1 %c, label %loop, label %exit
exit:
  store <8 x half> %n, ptr addrspace(1) %out
  ret void
}
