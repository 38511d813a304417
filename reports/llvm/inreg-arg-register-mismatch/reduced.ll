; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; wavecheck: {"format":1,"seed":1519907666,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define internal <3 x float> @f0(ptr addrspace(1) inreg %in) {
entry:
  %value = load <3 x float>, ptr addrspace(1) %in, align 4
  ret <3 x float> %value
}

define amdgpu_kernel void @k(ptr addrspace(1) %in) {
entry:
  %r = call <3 x float> @f0(ptr addrspace(1) inreg %in)
  ret void
}
