; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: rejected
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k() #0 {
entry:
  call void asm sideeffect "", "~{v[0:31]},~{v[32:63]},~{v[64:79]},~{v[80:87]},~{v[88:91]},~{v[92:94]}"()
  %a = call <16 x i32> asm sideeffect "", "=s"()
  %b = call <16 x i32> asm sideeffect "", "=s"()
  %c = call <16 x i32> asm sideeffect "", "=s"()
  call void asm sideeffect "", "~{s[0:31]},~{s[32:63]},~{s[64:95]}"()
  call void asm sideeffect "", "s"(<16 x i32> %a)
  call void asm sideeffect "", "s"(<16 x i32> %b)
  call void asm sideeffect "", "s"(<16 x i32> %c)
  ret void
}

attributes #0 = { "amdgpu-waves-per-eu"="16,16" }
