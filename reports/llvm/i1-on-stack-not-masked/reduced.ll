; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"block":[1,1,1],"seed":2332786023,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define internal void @f(ptr addrspace(1) %out, <32 x i32> %fill, i1 %flag) {
entry:
  %r = zext i1 %flag to i32
  store i32 %r, ptr addrspace(1) %out, align 4
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %flag = trunc i32 %n to i1
  call void @f(ptr addrspace(1) %out, <32 x i32> zeroinitializer, i1 %flag)
  ret void
}
