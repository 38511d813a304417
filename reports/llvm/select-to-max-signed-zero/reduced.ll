; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 < %s
; wavecheck: {"format":1,"seed":2305719131,"inputs":[1],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [2016 x i8], ptr addrspace(1) %out, i32 %tid
  %x = load half, ptr addrspace(1) %in, align 4
  %greater = fcmp ogt half %x, 0xH8000
  %r = select i1 %greater, half %x, half 0xH8000
  store half %r, ptr addrspace(1) %p, align 2
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

attributes #0 = { "amdgpu-flat-work-group-size"="32,32" }
