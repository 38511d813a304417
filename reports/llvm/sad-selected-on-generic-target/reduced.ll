; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx12-5-generic < %s
; EXPECT: llvm-23: invalid-code
target triple = "amdgcn-amd-amdhsa"

define i32 @f(i32 %a, i32 %b, i32 %c) {
  %greater = icmp ugt i32 %a, %b
  %up = sub i32 %a, %b
  %down = sub i32 %b, %a
  %distance = select i1 %greater, i32 %up, i32 %down
  %r = add i32 %distance, %c
  ret i32 %r
}
