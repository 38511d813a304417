; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %r = call i64 asm "", "=s,0"(i64 1311768467463790320)
  store i64 %r, ptr addrspace(1) %out
  ret void
}
