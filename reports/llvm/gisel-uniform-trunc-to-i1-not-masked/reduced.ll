; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -global-isel < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p, <2 x i16> %flags) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <2 x i16>, ptr addrspace(1) %p, i32 %id
  %x = load <2 x i16>, ptr addrspace(1) %at
  %positive = icmp sgt <2 x i16> %x, zeroinitializer
  %odd = trunc <2 x i16> %flags to <2 x i1>
  %both = and <2 x i1> %positive, %odd
  %r = zext <2 x i1> %both to <2 x i16>
  store <2 x i16> %r, ptr addrspace(1) %at
  ret void
}
