; RUN: llc -mtriple=amdgcn--amdpal -mcpu=gfx1030 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn--amdpal"

define amdgpu_ps void @k(ptr addrspace(1) inreg %out, i32 inreg %mode, float %x) {
entry:
  %survives = fcmp ogt float %x, 0.0
  %skips = icmp eq i32 %mode, 0
  call void @llvm.amdgcn.kill(i1 %survives)
  br i1 %skips, label %end, label %write
write:
  store i32 8, ptr addrspace(1) %out
  br label %end
end:
  ret void
}
