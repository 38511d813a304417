; RUN: llc -mtriple=amdgcn--amdpal -mcpu=gfx1012 -mattr=+wavefrontsize64 < %s
; EXPECT: llvm-23: sync
; EXPECT: llc-22: sync
; EXPECT: llc-21: sync
; EXPECT: llc-20: sync
; EXPECT: llc-19: sync
target triple = "amdgcn--amdpal"

define amdgpu_ps void @k(ptr addrspace(1) inreg noalias %out) {
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 0)
  %to = getelementptr [1008 x i8], ptr addrspace(1) %out, i32 %lane
  %x = load <7 x i32>, ptr addrspace(1) %out, align 4
  call void @llvm.amdgcn.wave.barrier()
  store <7 x i32> %x, ptr addrspace(1) %to, align 16
  ret void
}
