; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64 < %s
; wavecheck: {"format":1,"seed":82369408,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [496 x i8], ptr addrspace(1) %out, i32 %tid
  %x = load i32, ptr addrspace(1) %in, align 4
  %up = shl i32 %x, 8
  %low24 = lshr i32 %up, 8
  %a = zext i32 %low24 to i64
  %b = zext i32 %tid to i64
  %product = mul i64 %a, %b
  %r = add i64 %product, 1
  store i64 %r, ptr addrspace(1) %p, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
