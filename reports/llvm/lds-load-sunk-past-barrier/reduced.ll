; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; wavecheck: {"format":1,"block":[128,1,1],"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: inconclusive
; EXPECT: llc-22: sync
; EXPECT: llc-21: sync
; EXPECT: llc-20: sync
; EXPECT: llc-19: sync
; EXPECT: embedded: inconclusive

@lds = internal addrspace(3) global [128 x i8] poison, align 16

define amdgpu_kernel void @k(i1 %c) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr i8, ptr addrspace(3) @lds, i32 %id
  store i8 0, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %x = load i8, ptr addrspace(3) @lds
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  br i1 %c, label %skip, label %use
skip:
  ret void
use:
  %y = sub i8 %x, 1
  store i8 %y, ptr addrspace(3) %mine
  ret void
}
