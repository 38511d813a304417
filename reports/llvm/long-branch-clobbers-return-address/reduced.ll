; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -amdgpu-s-branch-bits=8 -mattr=+wavefrontsize64 < %s
; EXPECT: llvm-23: wrong-code
target triple = "amdgcn-amd-amdhsa"

define internal fastcc i32 @f(ptr addrspace(1) %p, i32 %length, i64 %bytes, i32 %count) {
entry:
  %scalars = call { <4 x i32>, <8 x i32>, <8 x i32>, <8 x i32> } asm sideeffect "", "=s,=s,=s,=s"()
  %x = load i32, ptr addrspace(1) %p
  %skips = icmp ne i32 %x, 0
  br i1 %skips, label %end, label %far
far:
  %array = alloca [4 x i32], i32 %count, align 16, addrspace(5)
  store <8 x i32> zeroinitializer, ptr addrspace(5) %array, align 16
  call void @llvm.memmove.p5.p5.i64(ptr addrspace(5) %array, ptr addrspace(5) %array, i64 %bytes, i1 false)
  call void @llvm.memset.p0.i32(ptr null, i8 0, i32 %length, i1 false)
  br label %end
end:
  ret i32 0
}

define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %out) {
  %r = call fastcc i32 @f(ptr addrspace(1) %p, i32 0, i64 0, i32 2)
  store i32 %r, ptr addrspace(1) %out
  ret void
}
