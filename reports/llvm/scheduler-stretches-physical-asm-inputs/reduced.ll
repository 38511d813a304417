; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, ptr addrspace(1) %out2, i1 %c) #0 {
entry:
  %v = load <8 x i32>, ptr addrspace(1) %in, align 16
  %h = shufflevector <8 x i32> %v, <8 x i32> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %a = call <4 x i32> asm "", "={v[4:7]},0"(<4 x i32> %h) #1
  %b = call <4 x i32> asm "", "={v[8:11]},0"(<4 x i32> %h) #1
  %d = call <4 x i32> asm "", "={v[0:3]},0"(<4 x i32> %h) #1
  %e = call <8 x i32> asm "", "={v[16:23]},0"(<8 x i32> %v) #1
  br i1 %c, label %join, label %side
side:
  br i1 false, label %join, label %join
join:
  call void asm sideeffect "", "v,v,v"(<8 x i32> zeroinitializer, <4 x i32> zeroinitializer, <2 x i32> <i32 1, i32 1>)
  store <4 x i32> %a, ptr addrspace(1) %out2, align 16
  store <4 x i32> %b, ptr addrspace(1) %in, align 16
  store <4 x i32> %d, ptr addrspace(1) %out, align 16
  store <8 x i32> %e, ptr addrspace(1) %in, align 16
  ret void
}

attributes #0 = { "amdgpu-waves-per-eu"="8,8" }
attributes #1 = { nounwind memory(none) willreturn }
