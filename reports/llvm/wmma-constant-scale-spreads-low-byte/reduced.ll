; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <16 x i32>, ptr addrspace(1) %in, i32 %id
  %to = getelementptr <8 x float>, ptr addrspace(1) %out, i32 %id
  %bits = load <16 x i32>, ptr addrspace(1) %from
  %a = and <16 x i32> %bits, splat (i32 943208504)
  %r = call <8 x float> @llvm.amdgcn.wmma.scale.f32.16x16x128.f8f6f4.v8f32.v16i32.v16i32(i32 0, <16 x i32> %a, i32 0, <16 x i32> %a, i16 0, <8 x float> zeroinitializer, i32 0, i32 0, i32 64, i32 0, i32 0, i32 2139062143, i1 false, i1 false)
  store <8 x float> %r, ptr addrspace(1) %to
  ret void
}
