; RUN: opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -passes=amdgpu-attributor -S < %s | llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; wavecheck: {"format":1,"flags":{"llvm-passes":"amdgpu-attributor"},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: embedded: inconclusive
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %x) {
  %r = call { i32, i64 } asm sideeffect "", "={a0},=a"()
  %pair = extractvalue { i32, i64 } %r, 1
  store i64 %pair, ptr addrspace(1) %out
  %next = getelementptr i8, ptr addrspace(1) %out, i32 8
  store i64 %x, ptr addrspace(1) %next
  ret void
}
