; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"block":[1,1,1],"seed":2730147768,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define internal <2 x i32> @callee(ptr addrspace(1) %out, i32 %word, ptr addrspace(1) %in, <2 x i32> %pair) {
entry:
  ret <2 x i32> %pair
}

define internal void @caller(ptr addrspace(1) %in, ptr addrspace(1) %out, i1 %never) {
entry:
  %uniform = call ptr addrspace(1) @llvm.amdgcn.readfirstlane.p1(ptr addrspace(1) %in)
  %word = load i32, ptr addrspace(1) %in, align 4
  %floats = load <2 x float>, ptr addrspace(1) %uniform, align 8
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 2
  br i1 %more, label %latch, label %exit

latch:
  br label %loop

exit:
  %target = select i1 %never, ptr null, ptr @callee
  %pair = bitcast <2 x float> %floats to <2 x i32>
  %r = call <2 x i32> %target(ptr addrspace(1) %out, i32 %word, ptr addrspace(1) %in, <2 x i32> %pair)
  store <2 x i32> %r, ptr addrspace(1) %out, align 8
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  call void @caller(ptr addrspace(1) %in, ptr addrspace(1) %out, i1 false)
  ret void
}

declare ptr addrspace(1) @llvm.amdgcn.readfirstlane.p1(ptr addrspace(1))
