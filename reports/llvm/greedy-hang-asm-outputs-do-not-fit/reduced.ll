; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"may-not-fit"}
; EXPECT: llvm-23: hang
; EXPECT: llc-22: hang
; EXPECT: llc-21: clean
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out) #0 {
  %r = call { <32 x i32>, <32 x i32>, <32 x i32>, <32 x i32>, <32 x i32>, <32 x i32>, <32 x i32>, <32 x i32>, <32 x i32> } asm sideeffect "", "=v,=v,=v,=v,=v,=v,=v,=v,=v"()
  store { <32 x i32>, <32 x i32>, <32 x i32>, <32 x i32>, <32 x i32>, <32 x i32>, <32 x i32>, <32 x i32>, <32 x i32> } %r, ptr addrspace(1) %out
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,512" }
