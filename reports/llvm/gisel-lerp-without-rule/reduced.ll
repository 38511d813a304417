; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -global-isel < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define i32 @f(i32 %a, i32 %b, i32 %c) {
  %r = call i32 @llvm.amdgcn.lerp(i32 %a, i32 %b, i32 %c)
  ret i32 %r
}
