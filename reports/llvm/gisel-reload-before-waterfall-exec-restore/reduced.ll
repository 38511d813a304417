; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true,"pins":"drop"},"seed":3884769097,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define internal <9 x i32> @f2(ptr addrspace(1) %in, <2 x i8> %v2, ptr addrspace(1) %out, i32 %tid) {
entry:
  ret <9 x i32> zeroinitializer
}

define hidden <9 x i32> @f5() {
entry:
  ret <9 x i32> zeroinitializer
}

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i16 %selector, i1 %again, <2 x i16> %b) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [1008 x i8], ptr addrspace(1) %out, i32 %tid
  br label %loop

loop:
  %a = load <2 x i16>, ptr addrspace(1) %in, align 4
  %acc = call <4 x float> @llvm.amdgcn.mfma.f32.4x4x2bf16(<2 x i16> %a, <2 x i16> %b, <4 x float> zeroinitializer, i32 0, i32 0, i32 6)
  %r = shufflevector <4 x float> %acc, <4 x float> poison, <4 x i32> <i32 3, i32 0, i32 1, i32 2>
  br i1 %again, label %loop, label %exit

exit:
  %first = icmp ule i16 %selector, 32767
  %callee = select i1 %first, ptr @f2, ptr @f5
  %unused = call <9 x i32> %callee(ptr addrspace(1) %in, <2 x i8> <i8 1, i8 1>, ptr addrspace(1) %p, i32 0)
  store <4 x float> %r, ptr addrspace(1) %p, align 16
  ret void
}

declare <4 x float> @llvm.amdgcn.mfma.f32.4x4x2bf16(<2 x i16>, <2 x i16>, <4 x float>, i32, i32, i32)

declare i32 @llvm.amdgcn.workitem.id.x()
