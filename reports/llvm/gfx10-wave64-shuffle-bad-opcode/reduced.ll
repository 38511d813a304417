; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %src = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %v = load i32, ptr addrspace(1) %src
  %mirror = xor i32 %id, 63
  %r = call i32 @llvm.amdgcn.wave.shuffle.i32(i32 %v, i32 %mirror)
  %dst = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %dst
  ret void
}
attributes #0 = { "target-features"="+wavefrontsize64" }
