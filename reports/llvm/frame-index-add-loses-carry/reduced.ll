; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64 < %s
; wavecheck: {"format":1,"seed":4117299636,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define internal <2 x half> @f0(i32 %depth, ptr addrspace(1) %out, i64 %i) {
entry:
  %array = alloca [4 x i32], align 16, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %array to ptr
  %index = and i64 %i, 3
  %biased = add i64 %index, -16
  %below = getelementptr [4 x i8], ptr %flat, i64 %biased
  %slot = getelementptr [4 x i8], ptr %below, i64 16
  store i32 0, ptr %slot, align 4
  %recurse = icmp ne i32 %depth, 0
  br i1 %recurse, label %again, label %done

again:
  %inner = call <2 x half> @f0(i32 0, ptr addrspace(1) %out, i64 0)
  br label %done

done:
  store <4 x i32> zeroinitializer, ptr addrspace(1) %out, align 16
  ret <2 x half> zeroinitializer
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [496 x i8], ptr addrspace(1) %out, i32 %tid
  %outer = call <2 x half> @f0(i32 1, ptr addrspace(1) %p, i64 0)
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
