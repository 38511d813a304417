; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
; EXPECT: llc-21: clean
target triple = "amdgcn-amd-amdhsa"

define i8 @f(ptr addrspace(5) %cell, i8 %x) {
  %old = atomicrmw and ptr addrspace(5) %cell, i8 %x monotonic
  ret i8 %old
}
