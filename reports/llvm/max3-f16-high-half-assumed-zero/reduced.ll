; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %tid
  %pair = load volatile <2 x half>, ptr addrspace(1) %p, align 4
  %x = extractelement <2 x half> %pair, i32 0
  %a = call half @llvm.maxnum.f16(half %x, half 0.0)
  %b = call half @llvm.maxnum.f16(half %a, half 1.0)
  %bits = bitcast half %b to i16
  %r = zext i16 %bits to i32
  store i32 %r, ptr addrspace(1) %p, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare half @llvm.maxnum.f16(half, half)
