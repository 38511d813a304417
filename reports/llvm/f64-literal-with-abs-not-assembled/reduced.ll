; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: clean
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, double %x, i64 %n) {
  %h = lshr i64 %n, 33
  %t = trunc i64 %h to i32
  %c = icmp sgt i32 %t, -1
  %s = select i1 %c, i64 -9223372036854775808, i64 0
  %d = bitcast i64 %s to double
  %a = call double @llvm.fabs.f64(double %d)
  %r = fadd double %x, %a
  store double %r, ptr addrspace(1) %out
  ret void
}
