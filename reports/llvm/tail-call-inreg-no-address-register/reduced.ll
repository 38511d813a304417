; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: llc-20: rejected
; EXPECT: llc-19: rejected
; EXPECT: embedded: clean

define hidden void @callee(<16 x i32> inreg %a, <2 x i32> inreg %b) {
  ret void
}

define hidden void @caller() {
  tail call void @callee(<16 x i32> inreg zeroinitializer, <2 x i32> inreg zeroinitializer)
  ret void
}

define amdgpu_kernel void @k() {
  call void @caller()
  ret void
}
