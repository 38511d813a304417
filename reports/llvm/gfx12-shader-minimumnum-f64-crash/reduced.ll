; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1200 < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
; EXPECT: llc-21: crash
; EXPECT: llc-20: clean
target triple = "amdgcn-amd-amdpal"

define amdgpu_cs void @k(ptr addrspace(1) %out, double %x, double %y) {
  %r = call double @llvm.minimumnum.f64(double %x, double %y)
  store double %r, ptr addrspace(1) %out
  ret void
}
