; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -O1 < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %way) {
entry:
  switch i32 %way, label %join [
    i32 2, label %two
  ]

two:
  %constant = phi <8 x double> [ <double 2.0, double 1.5, double 4.0, double 2.0, double 1.5, double 4.0, double 2.0, double 1.5>, %entry ]
  br label %join

join:
  %v = phi <8 x double> [ zeroinitializer, %entry ], [ %constant, %two ]
  %words = bitcast <8 x double> %v to <16 x i32>
  %x = extractelement <16 x i32> %words, i32 3
  store i32 %x, ptr addrspace(1) %out
  ret void
}
