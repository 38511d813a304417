; RUN: llc -mtriple=amdgcn -mcpu=gfx1200 < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
target triple = "amdgcn"

@shared = external addrspace(3) global [512 x i32], align 16

define amdgpu_cs <2 x float> @k() {
  %x = load i32, ptr addrspace(3) @shared
  %pair = insertelement <2 x i32> <i32 1, i32 1>, i32 %x, i64 0
  %r = bitcast <2 x i32> %pair to <2 x float>
  ret <2 x float> %r
}
