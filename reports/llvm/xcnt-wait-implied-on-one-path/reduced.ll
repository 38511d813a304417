; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: llvm-23: clean
; EXPECT: llc-22: sync
; EXPECT: llc-21: sync
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i64 %way) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [128 x i8], ptr addrspace(1) %in, i32 %id
  %to = getelementptr [128 x i8], ptr addrspace(1) %out, i32 %id
  switch i64 %way, label %exit [
    i64 0, label %store
    i64 1, label %load
  ]

load:
  %x = load i16, ptr addrspace(1) %from, align 4
  br label %join

exit:
  ret void

store:
  store <8 x i32> zeroinitializer, ptr addrspace(1) %out, align 16
  br label %join

join:
  %y = phi i16 [ %x, %load ], [ 9, %store ]
  %z = load i64, ptr addrspace(1) %from, align 4
  %flat = addrspacecast ptr addrspace(5) null to ptr
  %r = call i32 @f(i1 true, ptr %flat, i16 %y)
  %last = getelementptr i8, ptr addrspace(1) %to, i32 64
  store i64 %z, ptr addrspace(1) %last
  ret void
}

define internal i32 @f(i1 %a, ptr %b, i16 %c) {
  ret i32 0
}
