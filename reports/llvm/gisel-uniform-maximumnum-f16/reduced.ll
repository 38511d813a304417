; RUN: llc -mtriple=amdgcn--amdpal -mcpu=gfx1201 -global-isel < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
target triple = "amdgcn--amdpal"

define amdgpu_ps float @k(float inreg %x) {
  %narrow = fptrunc float %x to half
  %larger = call half @llvm.maximumnum.f16(half %narrow, half 0.0)
  %r = fpext half %larger to float
  ret float %r
}
