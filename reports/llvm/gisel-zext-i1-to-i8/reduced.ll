; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: rejected
; EXPECT: llc-19: rejected
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <8 x i8> %x) {
entry:
  %positive = icmp sgt <8 x i8> %x, zeroinitializer
  %bytes = zext <8 x i1> %positive to <8 x i8>
  %packed = bitcast <8 x i8> %bytes to i64
  %next = getelementptr i8, ptr addrspace(1) %out, i32 16
  store <8 x i8> %bytes, ptr addrspace(1) %out, align 8
  store i64 %packed, ptr addrspace(1) %next, align 8
  ret void
}
