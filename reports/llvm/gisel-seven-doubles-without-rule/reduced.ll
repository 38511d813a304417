; RUN: llc -mtriple=amdgcn--amdpal -mcpu=gfx1100 -global-isel < %s
; EXPECT: llvm-23: rejected
target triple = "amdgcn--amdpal"

define amdgpu_ps <7 x double> @k(i1 %again) {
entry:
  br label %loop
loop:
  %all = phi <7 x double> [ zeroinitializer, %entry ], [ %r, %loop ]
  %r = insertelement <7 x double> %all, double 0.0, i32 0
  br i1 %again, label %loop, label %end
end:
  ret <7 x double> %r
}
