; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; EXPECT: llc-22: clean
; EXPECT: embedded: clean
; A load after an empty asm overwrites the address of a store before it.
@lds = internal addrspace(3) global [32 x i8] poison, align 16

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr %out) {
  call void @llvm.memcpy.p0.p1.i64(ptr %out, ptr addrspace(1) %in, i64 2, i1 false)
  call void asm sideeffect "", ""()
  %wide = load <8 x i32>, ptr addrspace(1) %in, align 16
  store <8 x i32> %wide, ptr addrspace(3) @lds, align 16
  ret void
}
