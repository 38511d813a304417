; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 < %s
; wavecheck: {"format":1,"seed":3609885247,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [1008 x i8], ptr addrspace(1) %out, i32 %tid
  %flipped = xor i32 1, %x
  %shared = and i32 %x, %flipped
  %bit = and i32 %shared, 1
  %r = xor i32 %bit, %shared
  store i32 %r, ptr addrspace(1) %p, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
