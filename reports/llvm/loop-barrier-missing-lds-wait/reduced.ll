; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: sync
; EXPECT: llc-22: sync
; EXPECT: llc-21: sync
; EXPECT: llc-20: sync
; EXPECT: llc-19: sync
; EXPECT: embedded: inconclusive

define amdgpu_kernel void @k(i1 %c, ptr addrspace(3) %p) {
entry:
  br label %head
head:
  br i1 %c, label %body, label %exit
body:
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  store i32 0, ptr addrspace(3) %p
  br label %head
exit:
  ret void
}
