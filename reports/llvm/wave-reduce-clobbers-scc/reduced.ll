; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n, i32 %x, i64 %a, i64 %b) {
  %is.small = icmp ult i32 %n, 4
  %sum = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %x, i32 0)
  %chosen = select i1 %is.small, i64 %a, i64 %b
  store i32 %sum, ptr addrspace(1) %out
  %next = getelementptr i64, ptr addrspace(1) %out, i32 1
  store i64 %chosen, ptr addrspace(1) %next
  ret void
}
