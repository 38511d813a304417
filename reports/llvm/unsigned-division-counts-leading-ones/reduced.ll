; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O0 < %s
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %x = bitcast i33 4294967295 to i33
  %r = urem i33 %x, 33
  %n = trunc i33 %r to i32
  store i32 %n, ptr addrspace(1) %out
  ret void
}
