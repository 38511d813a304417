; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -global-isel -verify-machineinstrs < %s
; wavecheck: {"format":1,"flags":{"global-isel":true,"verify-machineinstrs":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %out2, i32 %index, i32 %x) {
  %halves = bitcast i32 %x to <2 x i16>
  %high = extractelement <2 x i16> %halves, i32 1
  %wide = sext i16 %high to i32
  store i32 %wide, ptr addrspace(1) %out, align 16
  %v = insertelement <2 x i32> <i32 1, i32 1>, i32 %x, i32 %index
  store <2 x i32> %v, ptr addrspace(1) %out2, align 8
  ret void
}
