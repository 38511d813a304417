; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: llvm-23: sync
; EXPECT: llc-22: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i1 %clears, i16 %mode) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [2016 x i8], ptr addrspace(1) %out, i32 %id
  %skips = icmp ne i16 %mode, 0
  br i1 %skips, label %middle, label %multiply
multiply:
  %product = call <8 x float> @llvm.amdgcn.wmma.f32.16x16x32.bf16.v8f32.v16bf16(i1 false, <16 x bfloat> zeroinitializer, i1 false, <16 x bfloat> zeroinitializer, i16 0, <8 x float> zeroinitializer, i1 false, i1 false)
  store i32 0, ptr addrspace(1) %out, align 2
  br label %middle
middle:
  %sum = phi <8 x float> [ %product, %multiply ], [ zeroinitializer, %entry ]
  %x = load <3 x i32>, ptr addrspace(1) %in, align 16
  br i1 %clears, label %clear, label %end
clear:
  br label %end
end:
  %y = phi <3 x i32> [ %x, %middle ], [ zeroinitializer, %clear ]
  %second = getelementptr i8, ptr addrspace(1) %to, i32 8
  store i64 0, ptr addrspace(1) %second, align 8
  %third = getelementptr i8, ptr addrspace(1) %to, i32 128
  store <8 x float> %sum, ptr addrspace(1) %third, align 16
  store <3 x i32> %y, ptr addrspace(1) %to, align 16
  ret void
}
