; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; wavecheck: {"format":1,"block":[1,1,1],"promise":"compiles"}
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

@counter = internal addrspace(3) global i32 poison, align 4

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
entry:
  store i32 9, ptr addrspace(3) @counter, align 4
  %old = atomicrmw usub_sat ptr addrspace(3) @counter, i32 %x syncscope("workgroup") monotonic, align 4
  store i32 %old, ptr addrspace(1) %out, align 4
  ret void
}
