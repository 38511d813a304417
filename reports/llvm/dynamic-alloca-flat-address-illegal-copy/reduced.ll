; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, i1 %skips) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %short = load i16, ptr addrspace(1) %from
  %shifted = shl i16 %short, 8
  %wide = sext i16 %shifted to i32
  %none = and i32 %wide, 7
  %count = add i32 %none, 1
  %array = alloca i32, i32 %count, addrspace(5)
  store i32 0, ptr addrspace(5) %array
  %flat = addrspacecast ptr addrspace(5) %array to ptr
  br i1 %skips, label %end, label %use
use:
  store volatile i32 1, ptr %flat
  br label %end
end:
  ret void
}
