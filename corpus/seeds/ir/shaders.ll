target triple = "amdgcn--amdpal"

define amdgpu_ps void @pixel(i32 inreg %a, <2 x float> %b, <2 x float> %c, float %d) "InitialPSInputAddr"="5" {
  %x = extractelement <2 x float> %c, i32 1
  call void asm sideeffect "", "v,s"(float %x, i32 %a)
  ret void
}

define amdgpu_cs void @compute(ptr addrspace(1) inreg %p, <3 x i32> %id) {
  %slots = alloca [4 x i32], addrspace(5)
  %x = extractelement <3 x i32> %id, i32 2
  %slot = getelementptr i32, ptr addrspace(5) %slots, i32 %x
  store i32 %x, ptr addrspace(5) %slot
  store i32 %x, ptr addrspace(1) %p
  ret void
}

define amdgpu_vs void @vertex(<4 x i32> inreg %resource, i32 %id, half %h) {
  ret void
}
