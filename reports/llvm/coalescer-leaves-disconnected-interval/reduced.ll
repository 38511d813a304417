; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel -verify-machineinstrs < %s
; wavecheck: {"format":1,"flags":{"global-isel":true,"verify-machineinstrs":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, <4 x i32> %x) {
entry:
  %h = load half, ptr addrspace(1) %in, align 2
  %nan = call i1 @llvm.is.fpclass.f16(half %h, i32 1)
  %bits = bitcast half %h to i16
  %wide = sext i16 %bits to i32
  %v = insertelement <4 x i32> %x, i32 %wide, i32 1
  %halves = bitcast <4 x i32> %v to <8 x i16>
  %picked = shufflevector <8 x i16> %halves, <8 x i16> zeroinitializer, <4 x i32> <i32 8, i32 7, i32 8, i32 0>
  %r = bitcast <4 x i16> %picked to <2 x i32>
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [16 x i8], ptr addrspace(1) %out, i32 %id
  store <2 x i32> %r, ptr addrspace(1) %p, align 8
  %flag = sext i1 %nan to i32
  %q = getelementptr i8, ptr addrspace(1) %p, i32 8
  store i32 %flag, ptr addrspace(1) %q, align 4
  ret void
}
