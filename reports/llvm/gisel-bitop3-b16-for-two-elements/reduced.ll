; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true}}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %data, <2 x i16> %a, <2 x i16> %b) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <2 x i16>, ptr addrspace(1) %data, i32 %tid
  %x = load <2 x i16>, ptr addrspace(1) %p, align 4
  %both = and <2 x i16> %a, %b
  %either = or <2 x i16> %both, %x
  %r = xor <2 x i16> %either, %both
  store <2 x i16> %r, ptr addrspace(1) %p, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
