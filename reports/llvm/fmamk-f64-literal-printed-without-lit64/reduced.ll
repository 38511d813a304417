; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; wavecheck: {"format":1,"block":[32,1,1],"seed":3981815784,"inputs":[1],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, double %x) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [2016 x i8], ptr addrspace(1) %out, i32 %tid
  %bits = bitcast half 0xH3E00 to i16
  %wide = zext i16 %bits to i64
  %tiny = bitcast i64 %wide to double
  %r = call double @llvm.fma.f64(double %x, double %tiny, double 0.0)
  store double %r, ptr addrspace(1) %p, align 8
  ret void
}

declare double @llvm.fma.f64(double, double, double)

declare i32 @llvm.amdgcn.workitem.id.x()
