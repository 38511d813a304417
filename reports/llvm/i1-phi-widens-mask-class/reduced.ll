; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -verify-machineinstrs < %s
; wavecheck: {"format":1,"flags":{"verify-machineinstrs":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n, i1 %stay) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %add = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %i, i32 %id)
  %carry = extractvalue { i32, i1 } %add, 1
  %wide = sext i1 %carry to i32
  store i32 %wide, ptr addrspace(1) %p, align 4
  br i1 %stay, label %latch, label %early

early:
  ret void

latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  br i1 %carry, label %end, label %then

then:
  store i32 7, ptr addrspace(1) %p, align 4
  ret void

end:
  ret void
}
