; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %unused, ptr addrspace(1) %out, <4 x i8> %y) {
entry:
  %outputs = call { <2 x float>, <2 x bfloat> } asm "s_mov_b32 $1, 0x04030201", "=v,=s"()
  %pair = extractvalue { <2 x float>, <2 x bfloat> } %outputs, 1
  br label %next

next:
  %x = bitcast <2 x bfloat> %pair to <4 x i8>
  %r = mul <4 x i8> %x, %y
  store <4 x i8> %r, ptr addrspace(1) %out, align 4
  ret void
}
