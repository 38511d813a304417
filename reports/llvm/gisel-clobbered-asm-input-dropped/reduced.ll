; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"seed":2726479719,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [1008 x i8], ptr addrspace(1) %out, i32 %tid
  %r = call i32 asm "v_mov_b32 $0, $1\0Av_mov_b32 v1, 0", "=v,{v1},~{v1}"(i32 %x)
  store i32 %r, ptr addrspace(1) %p, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
