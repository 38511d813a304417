; RUN: llc -mtriple=amdgcn--amdpal -mcpu=gfx900 < %s
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
target triple = "amdgcn--amdpal"

define amdgpu_ps void @k(ptr addrspace(8) inreg %buffer, i32 %offset) {
entry:
  %x = call i32 @llvm.amdgcn.raw.ptr.buffer.load.i32(ptr addrspace(8) %buffer, i32 0, i32 %offset, i32 0)
  br label %loop
loop:
  %again = icmp eq i32 %x, 0
  br i1 %again, label %loop, label %end
end:
  ret void
}
