; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
; EXPECT: llc-21: crash
; EXPECT: llc-20: crash
; EXPECT: llc-19: crash
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %out2) {
  %t = call <8 x float> asm "", "={a[0:7]},0"(<8 x float> zeroinitializer)
  %i = bitcast <8 x float> %t to <8 x i32>
  %s = shufflevector <8 x i32> %i, <8 x i32> poison, <2 x i32> <i32 4, i32 5>
  %w = bitcast <2 x i32> %s to i64
  %r = and i64 %w, 1
  store <8 x float> %t, ptr addrspace(1) %out, align 16
  store i64 %r, ptr addrspace(1) %out2
  ret void
}
