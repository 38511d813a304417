; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O0 < %s
; EXPECT: llvm-23: liveness
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i16 %y) {
  %x = load i16, ptr addrspace(1) %in
  %pair = call { i16, i1 } @llvm.umul.with.overflow.i16(i16 %x, i16 %y)
  %overflows = extractvalue { i16, i1 } %pair, 1
  %r = sext i1 %overflows to i32
  store i32 %r, ptr addrspace(1) %out
  ret void
}
