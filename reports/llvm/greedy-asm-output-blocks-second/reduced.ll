; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: embedded: inconclusive
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) #0 {
entry:
  %live = call i64 asm sideeffect "; $0", "=a"()
  %unused = call { <8 x i32>, <8 x i32> } asm sideeffect "; $0 $1", "=a,=a"()
  call void asm sideeffect "", "v"(<16 x i32> zeroinitializer)
  store i64 %live, ptr addrspace(1) %out, align 8
  ret void
}

attributes #0 = { "amdgpu-agpr-alloc"="16" }
