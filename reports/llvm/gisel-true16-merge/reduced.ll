; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %second = getelementptr i8, ptr addrspace(1) %out, i32 1
  %third = getelementptr i8, ptr addrspace(1) %out, i32 2
  store i8 0, ptr addrspace(1) %out, align 1
  store i8 0, ptr addrspace(1) %second, align 1
  store i8 1, ptr addrspace(1) %third, align 1
  ret void
}
