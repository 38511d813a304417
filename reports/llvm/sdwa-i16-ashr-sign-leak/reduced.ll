; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"seed":4091197358,"inputs":[2],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [128 x i8], ptr addrspace(1) %in, i32 %tid
  %x = load i32, ptr addrspace(1) %p, align 4
  %low = trunc i32 %x to i16
  %shifted = ashr i16 %low, 8
  %wide = zext i16 %shifted to i32
  %r = call i32 @llvm.umin.i32(i32 %x, i32 %wide)
  store i32 %r, ptr addrspace(1) %p, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

declare i32 @llvm.umin.i32(i32, i32)
