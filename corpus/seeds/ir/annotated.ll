@name = private addrspace(4) constant [16 x i8] c"amdgpu_pin_vgpr\00", section "llvm.metadata"
@number = private addrspace(4) constant { i32 } { i32 8 }, section "llvm.metadata"

define internal void @lambda(ptr %captures, float %x) {
  %variable = load ptr, ptr %captures
  %element = getelementptr float, ptr %variable, i32 1
  store float %x, ptr %element
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %slot = alloca <6 x float>, addrspace(5)
  %closure = alloca ptr, addrspace(5)
  %variable = addrspacecast ptr addrspace(5) %slot to ptr
  %captures = addrspacecast ptr addrspace(5) %closure to ptr
  call void @llvm.var.annotation.p5.p4(ptr addrspace(5) %slot, ptr addrspace(4) @name, ptr addrspace(4) @name, i32 1, ptr addrspace(4) @number)
  call void @llvm.memset.p0.i64(ptr %variable, i8 0, i64 24, i1 false)
  call void @llvm.memcpy.p0.p1.i64(ptr %variable, ptr addrspace(1) %p, i64 24, i1 false)
  %in = load <6 x float>, ptr addrspace(1) %p
  store <6 x float> %in, ptr %variable
  store ptr %variable, ptr %captures
  call void @lambda(ptr %captures, float 2.0)
  %out = load <6 x float>, ptr %variable
  store <6 x float> %out, ptr addrspace(1) %p
  ret void
}
