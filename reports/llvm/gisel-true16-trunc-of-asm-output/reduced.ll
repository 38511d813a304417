; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -global-isel < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: inconclusive
; EXPECT: llc-21: inconclusive
; EXPECT: llc-20: inconclusive
; EXPECT: llc-19: inconclusive
target triple = "amdgcn-amd-amdhsa"

define half @f() {
  %wide = call i32 asm "", "=v"()
  %bits = trunc i32 %wide to i16
  %x = bitcast i16 %bits to half
  %r = fdiv half 0xH3118, %x
  ret half %r
}
