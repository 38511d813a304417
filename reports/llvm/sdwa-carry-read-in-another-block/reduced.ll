; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: hang or crash
; EXPECT: llc-22: hang or crash
; EXPECT: llc-21: hang or crash
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
; LLVM 21 and 22 have no EXPECT line, because the same input can hang in one run and crash in the next.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p, i1 %c, i32 %n) {
entry:
  %x = load i32, ptr addrspace(1) %p, align 4
  %q = getelementptr i8, ptr addrspace(1) %p, i32 16
  %byte = load i8, ptr addrspace(1) %q, align 1
  br i1 %c, label %body, label %latch

body:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %y = zext i8 %byte to i32
  %add = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %x, i32 %y)
  %sum = extractvalue { i32, i1 } %add, 0
  %carry = extractvalue { i32, i1 } %add, 1
  %wide = zext i1 %carry to i32
  %r = sub i32 %sum, %wide
  store i32 %r, ptr addrspace(1) %p, align 4
  br label %latch

latch:
  %j = phi i32 [ 0, %entry ], [ %i, %body ]
  %next = add i32 %j, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %body, label %exit

exit:
  ret void
}
