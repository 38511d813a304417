; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
entry:
  br label %loop

loop:
  %seen = phi i1 [ false, %entry ], [ %nonzero, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %byte = zext i1 %seen to i8
  store i8 %byte, ptr addrspace(1) %p, align 4
  %x = load i32, ptr addrspace(1) %p, align 4
  %nonzero = icmp ne i32 %x, 0
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  ret void
}
