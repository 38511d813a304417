; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1200 -global-isel < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

@cell = internal addrspace(3) global i32 poison, align 4

define internal i32 @read() noinline {
  %value = load i32, ptr addrspace(3) @cell
  ret i32 %value
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %value = call i32 @read()
  store i32 1, ptr addrspace(1) %out
  ret void
}
