; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel -verify-machineinstrs < %s
; wavecheck: {"format":1,"flags":{"global-isel":true,"verify-machineinstrs":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, i1 %c) {
entry:
  br label %loop
loop:
  %p = phi <8 x i16> [ zeroinitializer, %entry ], [ %n, %loop ]
  %n = call <8 x i16> asm "", "={a[8:11]},0"(<8 x i16> %p)
  br i1 %c, label %loop, label %exit
exit:
  store <8 x i16> %n, ptr addrspace(1) %out
  ret void
}
