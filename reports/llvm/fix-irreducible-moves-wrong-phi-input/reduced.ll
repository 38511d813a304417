; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"seed":2060425088,"inputs":[1],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(i32 %n, i1 %c, i1 %d) {
entry:
  br i1 %d, label %pre, label %side

pre:
  br i1 false, label %latch, label %head

latch:
  br i1 %c, label %side, label %head

side:
  br label %head

head:
  %x = phi i32 [ 0, %pre ], [ %n, %latch ], [ 0, %side ]
  %zero = icmp ult i32 %x, 1
  br i1 %zero, label %latch, label %exit

exit:
  ret void
}
