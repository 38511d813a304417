; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1030 -mattr=+wavefrontsize64 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %least = call i32 @llvm.amdgcn.wave.reduce.min.i32(i32 %lane, i32 0)
  %mine = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %least, ptr addrspace(1) %mine
  ret void
}
