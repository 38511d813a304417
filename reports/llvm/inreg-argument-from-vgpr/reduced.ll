; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: rejected
; EXPECT: llc-19: rejected
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define internal void @write(ptr addrspace(1) %out, i32 inreg %x) {
entry:
  store i32 %x, ptr addrspace(1) %out, align 4
  ret void
}

define internal void @forward(ptr addrspace(1) %out, <16 x i32> inreg %a, <16 x i32> inreg %b, i32 inreg %x) {
entry:
  call void @write(ptr addrspace(1) %out, i32 inreg %x)
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
entry:
  call void @forward(ptr addrspace(1) %out, <16 x i32> inreg zeroinitializer, <16 x i32> inreg zeroinitializer, i32 inreg %x)
  ret void
}
