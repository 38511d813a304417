; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1010 -amdgpu-codegenprepare-disable-idiv-expansion < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
; EXPECT: llc-21: crash
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
target triple = "amdgcn-amd-amdhsa"

define i16 @f(i16 %x, i16 %y) {
  %quotient = sdiv i16 %x, %y
  %remainder = srem i16 %x, %y
  %r = xor i16 %quotient, %remainder
  ret i16 %r
}
