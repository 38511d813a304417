; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true}}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
entry:
  %width = or i32 %x, 32
  %r = call i32 @llvm.amdgcn.ubfe.i32(i32 -1, i32 0, i32 %width)
  store i32 %r, ptr addrspace(1) %out, align 4
  ret void
}

declare i32 @llvm.amdgcn.ubfe.i32(i32, i32, i32)
