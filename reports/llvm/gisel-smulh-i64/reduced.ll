; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %x, i64 %y) {
  %m = call { i64, i1 } @llvm.smul.with.overflow.i64(i64 %x, i64 %y)
  %o = extractvalue { i64, i1 } %m, 1
  %r = zext i1 %o to i32
  store i32 %r, ptr addrspace(1) %out
  ret void
}
