; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1251 < %s
; wavecheck: {"format":1,"seed":2267046381,"inputs":[0]}
; EXPECT: llvm-23: liveness
; EXPECT: llc-22: liveness
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, i16 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [128 x i8], ptr addrspace(1) %in, i32 %id
  %uniform = icmp ugt i16 %n, 0
  %x = load i8, ptr addrspace(1) %from, align 4
  %divergent = icmp ne i8 %x, 0
  %first = select i1 %divergent, ptr @f, ptr null
  %a = call <2 x float> %first(i32 inreg 0, double inreg 0.0, i32 inreg 0, i1 %uniform, i32 0, i32 inreg 0, ptr addrspace(1) null, ptr addrspace(1) null, float inreg 0.0, <2 x i32> inreg <i32 1, i32 1>)
  %second = select i1 %uniform, ptr @g, ptr null
  %b = call { i32, i32, half } %second(<2 x i32> <i32 1, i32 1>, ptr addrspace(1) null, ptr addrspace(1) inreg %in, i64 0)
  ret void
}

define internal <2 x float> @f(i32 inreg %0, double inreg %1, i32 inreg %2, i1 %3, i32 %4, i32 inreg %5, ptr addrspace(1) %6, ptr addrspace(1) %7, float inreg %8, <2 x i32> inreg %9) {
  ret <2 x float> zeroinitializer
}

define internal { i32, i32, half } @g(<2 x i32> %0, ptr addrspace(1) %1, ptr addrspace(1) inreg %2, i64 %3) {
  ret { i32, i32, half } zeroinitializer
}
