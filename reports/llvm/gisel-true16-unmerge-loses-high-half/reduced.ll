; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true,"pins":"drop"},"seed":3441024557,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [1008 x i8], ptr addrspace(1) %out, i32 %tid
  %halves = bitcast i32 %x to <2 x i16>
  %bytes = trunc <2 x i16> %halves to <2 x i8>
  store <2 x i8> %bytes, ptr addrspace(1) %p, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
