; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; EXPECT: embedded: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workitem.id.x()

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr <4 x i32>, ptr addrspace(1) %in, i32 %tid
  %rec = load <4 x i32>, ptr addrspace(1) %q, align 4
  %a = extractelement <4 x i32> %rec, i32 0
  %bit0 = and i32 %a, 1
  %even = icmp eq i32 %bit0, 0
  br i1 %even, label %probe, label %odd
odd:
  br label %fallback
probe:
  %scaled = mul i32 %a, 35
  %bit2 = and i32 %a, 4
  %clear = icmp eq i32 %bit2, 0
  br i1 %clear, label %fallback, label %join
fallback:
  %third = extractelement <4 x i32> %rec, i32 2
  br label %join
join:
  %r = phi i32 [ %scaled, %probe ], [ %third, %fallback ]
  %po = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  store i32 %r, ptr addrspace(1) %po
  ret void
}
