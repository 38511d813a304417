; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: resource
; EXPECT: llc-22: resource
; EXPECT: llc-21: resource
; EXPECT: embedded: clean

define hidden void @vgprs() #0 {
  call void asm sideeffect "", "~{v87}"()
  ret void
}

define hidden void @agprs() {
  call void asm sideeffect "", "~{a59}"()
  ret void
}

define amdgpu_kernel void @k() {
  call void @vgprs()
  call void @agprs()
  ret void
}

attributes #0 = { "amdgpu-agpr-alloc"="0" }
