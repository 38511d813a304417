; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O0 < %s
; wavecheck: {"format":1,"flags":{"O":0},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %skip = icmp eq i32 %n, 1000
  br i1 %skip, label %tail, label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ], [ 0, %tail ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %tail

tail:
  %again = icmp eq i32 %n, 2000
  br i1 %again, label %loop, label %exit

exit:
  store i32 1, ptr addrspace(1) %out, align 4
  ret void
}
