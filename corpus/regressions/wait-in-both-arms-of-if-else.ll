; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 < %s
; The load reaches the probe with no wait only on a path that skips both arms.
; EXPECT: llc-22: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, i1 %uniform) {
entry:
  %pair = call <2 x i32> asm sideeffect "", "=v"()
  %loaded = load i32, ptr addrspace(1) %in
  br i1 %uniform, label %then, label %else

then:
  call void asm sideeffect "", "v,v"(<2 x i32> %pair, i32 %loaded)
  br label %join

else:
  call void asm sideeffect "", "v,v"(i32 %loaded, <2 x i32> zeroinitializer)
  br label %join

join:
  call void asm sideeffect "; wavecheck.probe.1 1, clobber v4", "~{v4},~{memory}"()
  ret void
}
