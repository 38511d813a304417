; RUN: opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -passes=amdgpu-attributor -S < %s | llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
; wavecheck: {"format":1,"flags":{"llvm-passes":"amdgpu-attributor"},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: rejected
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <16 x float> %c) {
entry:
  call void asm sideeffect "", "~{a25}"()
  %first = call <16 x float> @llvm.amdgcn.mfma.f32.16x16x4f16(<4 x half> zeroinitializer, <4 x half> zeroinitializer, <16 x float> %c, i32 0, i32 0, i32 0)
  %second = call <16 x float> @llvm.amdgcn.mfma.f32.16x16x4f16(<4 x half> <half 1.0, half 1.0, half 1.0, half 1.0>, <4 x half> <half 1.0, half 1.0, half 1.0, half 1.0>, <16 x float> %c, i32 0, i32 0, i32 0)
  %sum = fadd <16 x float> %first, %second
  store <16 x float> %sum, ptr addrspace(1) %out, align 16
  ret void
}
