; RUN: llc -mtriple=amdgcn--amdpal -mcpu=gfx1010 -mattr=+wavefrontsize64 < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn--amdpal"

define amdgpu_ps void @k(ptr addrspace(8) inreg %buffer) {
entry:
  %first = call i1 @llvm.amdgcn.wqm.vote(i1 true)
  %old = call i32 @llvm.amdgcn.raw.ptr.buffer.atomic.add(i32 0, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  %second = call i1 @llvm.amdgcn.wqm.vote(i1 true)
  %both = and i1 %first, %second
  br i1 %both, label %write, label %end
write:
  call void @llvm.amdgcn.raw.ptr.buffer.store.f32(float 0.0, ptr addrspace(8) %buffer, i32 0, i32 0, i32 0)
  br label %end
end:
  ret void
}
