; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; wavecheck: {"format":1,"promise":"compiles"}
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
; EXPECT: llc-21: crash
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x i32> %x) {
entry:
  %mask = icmp eq <2 x i32> %x, zeroinitializer
  %halves = select <2 x i1> %mask, <2 x i16> <i16 1, i16 1>, <2 x i16> zeroinitializer
  %word = bitcast <2 x i16> %halves to i32
  %r = lshr i32 %word, 9
  store i32 %r, ptr addrspace(1) %out, align 4
  ret void
}
