; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -global-isel -verify-machineinstrs < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i1 %again, <8 x i16> %step) {
entry:
  br label %loop
loop:
  %halves = phi <8 x half> [ zeroinitializer, %entry ], [ %next, %loop ]
  %bits = bitcast <8 x half> %halves to <8 x i16>
  %less = sub <8 x i16> %bits, %step
  %next = bitcast <8 x i16> %less to <8 x half>
  br i1 %again, label %loop, label %end
end:
  store <8 x i16> %bits, ptr addrspace(1) %out
  ret void
}
