; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":1609607527,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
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
  %x = load i64, ptr addrspace(1) %p, align 4
  %shifted = lshr i64 %x, 1
  %low = trunc i64 %shifted to i32
  %r = sext i32 %low to i64
  store i64 %r, ptr addrspace(1) %p, align 16
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
