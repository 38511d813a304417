; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -O1 < %s
; wavecheck: {"format":1,"flags":{"O":1},"block":[1,1,1],"seed":1,"inputs":[0,1,2,3],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: crash
; EXPECT: llc-21: crash
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i1 %skip) {
entry:
  %indices = sub <9 x i32> zeroinitializer, <i32 -3, i32 -3, i32 -3, i32 -3, i32 -3, i32 -3, i32 -3, i32 -3, i32 -3>
  br i1 %skip, label %pick, label %other

other:
  store <9 x i32> %indices, ptr addrspace(1) %out, align 16
  ret void

pick:
  %index = extractelement <9 x i32> %indices, i32 4
  %r = extractelement <9 x i32> <i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18>, i32 %index
  store i32 %r, ptr addrspace(1) %out, align 4
  ret void
}
