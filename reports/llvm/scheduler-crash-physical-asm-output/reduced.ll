; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
; EXPECT: embedded: inconclusive

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
b0:
  %v30 = call <32 x i32> asm sideeffect "", "=v"()
  %v114 = call <2 x i32> asm "", "={v[12:13]}"()
  %v115 = getelementptr i8, ptr addrspace(1) %out, i32 88
  store <2 x i32> %v114, ptr addrspace(1) %v115, align 8
  %v116 = getelementptr i8, ptr addrspace(1) %out, i32 96
  store i32 0, ptr addrspace(1) %v116, align 4
  call void asm sideeffect "", "v"(<32 x i32> zeroinitializer)
  call void asm sideeffect "", "v"(<32 x i32> %v30)
  ret void
}
