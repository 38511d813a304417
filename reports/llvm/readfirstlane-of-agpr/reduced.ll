; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -O0 < %s
; wavecheck: {"format":1,"flags":{"O":0},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <4 x i32> %x, i128 %y) {
entry:
  %high = extractelement <4 x i32> %x, i32 3
  %a = call i32 asm "", "=a,0"(i32 %high)
  %wide = bitcast <4 x i32> %x to i128
  %r = mul i128 %wide, %y
  store i128 %r, ptr addrspace(1) %out, align 16
  %next = getelementptr i8, ptr addrspace(1) %out, i32 16
  store i32 %a, ptr addrspace(1) %next, align 4
  ret void
}
