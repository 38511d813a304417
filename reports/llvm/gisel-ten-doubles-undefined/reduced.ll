; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -global-isel < %s
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: rejected
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define inreg <10 x double> @f(<20 x float> %x, i1 %adds) {
entry:
  br i1 %adds, label %add, label %keep
add:
  %sum = fadd <20 x float> %x, zeroinitializer
  %changed = bitcast <20 x float> %sum to <10 x double>
  br label %end
keep:
  %same = bitcast <20 x float> %x to <10 x double>
  br label %end
end:
  %r = phi <10 x double> [ %changed, %add ], [ %same, %keep ]
  ret <10 x double> %r
}
