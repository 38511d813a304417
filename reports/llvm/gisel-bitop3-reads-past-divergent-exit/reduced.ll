; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -global-isel < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  br label %loop

loop:
  %x = phi i32 [ 0, %entry ], [ %flipped, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %flipped = xor i32 %x, 4
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %id
  br i1 %again, label %loop, label %exit

exit:
  %r = xor i32 1, %flipped
  store i32 %r, ptr addrspace(1) %at
  ret void
}
