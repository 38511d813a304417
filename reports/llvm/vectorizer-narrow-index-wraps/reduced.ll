; RUN: opt -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -passes=load-store-vectorizer -S < %s | llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %table, ptr addrspace(1) %keys, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %kp = getelementptr i8, ptr addrspace(1) %keys, i32 %id
  %key = load i8, ptr addrspace(1) %kp
  %k = urem i8 %key, 250
  %i = add i8 %k, 64
  %j = add nuw i8 %k, 1
  %iw = zext i8 %i to i64
  %jw = zext i8 %j to i64
  %p = getelementptr i32, ptr addrspace(1) %table, i64 %iw
  %q = getelementptr i32, ptr addrspace(1) %table, i64 %jw
  %a = load i32, ptr addrspace(1) %p, align 4
  %b = load i32, ptr addrspace(1) %q, align 4
  %r = sub i32 %a, %b
  %dst = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %dst
  ret void
}
