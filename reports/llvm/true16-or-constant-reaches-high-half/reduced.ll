; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %x = load <2 x i8>, ptr addrspace(1) %at
  %sum = add <2 x i8> %x, <i8 1, i8 1>
  %bits = bitcast <2 x i8> %sum to i16
  %wide = sext i16 %bits to i32
  %high = shl i32 %wide, 16
  %r = or i32 %high, 1
  store i32 %r, ptr addrspace(1) %at
  ret void
}
