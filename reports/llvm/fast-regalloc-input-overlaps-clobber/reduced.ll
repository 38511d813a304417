; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -O0 < %s
; wavecheck: {"format":1,"flags":{"O":0},"seed":118816590,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: liveness
; EXPECT: llc-22: liveness
; EXPECT: llc-21: liveness
; EXPECT: llc-20: liveness
; EXPECT: llc-19: liveness
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) #0 {
entry:
  %live = call <2 x i32> asm sideeffect "", "=v"()
  %r = call i32 asm sideeffect "; wavecheck.probe.1 56, out v32 $0, in v512 $1, clobber v1, clobber v18", "=v,v,~{v1},~{v18}"(<16 x i32> zeroinitializer)
  call void asm sideeffect "", "v"(<2 x i32> %live)
  store i32 %r, ptr addrspace(1) %out, align 4
  ret void
}

attributes #0 = { "amdgpu-waves-per-eu"="8" }
