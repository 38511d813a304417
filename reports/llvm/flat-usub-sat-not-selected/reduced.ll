; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 < %s
; wavecheck: {"format":1,"block":[1,1,1],"promise":"compiles"}
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr %counter, ptr addrspace(1) %out, i32 %x) {
entry:
  %old = atomicrmw usub_sat ptr %counter, i32 %x syncscope("agent") monotonic, align 4
  store i32 %old, ptr addrspace(1) %out, align 4
  ret void
}
