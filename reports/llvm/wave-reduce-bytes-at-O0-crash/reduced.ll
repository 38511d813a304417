; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -O0 < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %sum = call i32 @llvm.amdgcn.wave.reduce.add.i32(i32 %id, i32 0)
  %bytes = bitcast i32 %sum to <4 x i8>
  store <4 x i8> %bytes, ptr addrspace(1) %out
  ret void
}
