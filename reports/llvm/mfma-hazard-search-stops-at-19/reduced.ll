; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 < %s
; wavecheck: {"format":1,"seed":386314070,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: sync
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: embedded: clean

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <32 x i32> %x) #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [496 x i8], ptr addrspace(1) %out, i32 %id
  br label %loop

loop:
  %previous = phi <32 x float> [ zeroinitializer, %entry ], [ %second, %loop ]
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %first = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x4f16(<4 x half> zeroinitializer, <4 x half> zeroinitializer, <32 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %second = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x4f16(<4 x half> zeroinitializer, <4 x half> zeroinitializer, <32 x float> %first, i32 0, i32 0, i32 0)
  %i.next = add i32 %i, 1
  %again = icmp slt i32 %i.next, 3
  br i1 %again, label %loop, label %exit

exit:
  %bits = bitcast <32 x float> %previous to <32 x i32>
  %sum = add <32 x i32> %x, %bits
  store <32 x i32> %sum, ptr addrspace(1) %p, align 16
  ret void
}

declare <32 x float> @llvm.amdgcn.mfma.f32.32x32x4f16(<4 x half>, <4 x half>, <32 x float>, i32, i32, i32)

declare i32 @llvm.amdgcn.workitem.id.x()

attributes #0 = { "amdgpu-flat-work-group-size"="1,256" }
