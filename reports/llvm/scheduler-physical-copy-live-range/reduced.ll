; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -verify-machineinstrs < %s
; wavecheck: {"format":1,"flags":{"verify-machineinstrs":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %x) {
  %v = call <2 x i32> asm "", "={v[0:1]},0"(<2 x i32> <i32 1, i32 1>)
  %p = getelementptr i8, ptr addrspace(1) %out, i32 40
  store <2 x i32> %v, ptr addrspace(1) %p, align 8
  %q = getelementptr i8, ptr addrspace(1) %out, i32 48
  store i64 %x, ptr addrspace(1) %q, align 8
  ret void
}
