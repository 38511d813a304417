; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) noalias %in, ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <2 x i16>, ptr addrspace(1) %out, i32 %id
  %x = load i16, ptr addrspace(1) %in
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %v = load <2 x i16>, ptr addrspace(1) %p
  %w = insertelement <2 x i16> %v, i16 %x, i32 0
  store volatile <2 x i16> %w, ptr addrspace(1) %p
  %i.next = add i32 %i, 1
  %again = icmp slt i32 %i.next, 2
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
