; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: rejected
; EXPECT: llc-19: rejected
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x, i32 %y) {
entry:
  %r = call i32 @llvm.scmp.i32.i32(i32 %x, i32 %y)
  store i32 %r, ptr addrspace(1) %out, align 4
  ret void
}

declare i32 @llvm.scmp.i32.i32(i32, i32)
