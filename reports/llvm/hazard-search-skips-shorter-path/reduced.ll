; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 < %s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -O3 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: sync
; EXPECT: llc-22: sync
; EXPECT: llc-21: sync
; EXPECT: llc-20: sync
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, i32 %unused, i1 %c, <2 x i32> %x) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr <16 x i32>, ptr addrspace(1) %out, i32 %id
  %y = add <2 x i32> %x, <i32 1, i32 1>
  br label %preheader
preheader:
  br label %loop
loop:
  %a = bitcast <2 x i32> %y to i64
  %m = call <16 x i32> @llvm.amdgcn.mfma.i32.32x32x16.i8(i64 %a, i64 0, <16 x i32> zeroinitializer, i32 0, i32 0, i32 0)
  br i1 %c, label %loop, label %exit
exit:
  store <16 x i32> %m, ptr addrspace(1) %q, align 16
  ret void
}

define amdgpu_kernel void @round(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [1008 x i8], ptr addrspace(1) %out, i32 %id
  br label %head
head:
  %last = phi <4 x i32> [ zeroinitializer, %entry ], [ %product, %body ]
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, 2
  br i1 %again, label %body, label %end
body:
  %product = call <4 x i32> @llvm.amdgcn.mfma.i32.16x16x64.i8(<4 x i32> zeroinitializer, <4 x i32> zeroinitializer, <4 x i32> zeroinitializer, i32 0, i32 0, i32 0)
  br label %head
end:
  store <4 x i32> %last, ptr addrspace(1) %to
  ret void
}
