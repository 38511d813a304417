; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
  %both = call { i32, i16 } asm "", "=s,=v,1"(i16 7)
  %x = extractvalue { i32, i16 } %both, 1
  %skip = icmp eq i32 %n, 0
  br i1 %skip, label %end, label %store

store:
  %wide = sext i16 %x to i32
  store i32 %wide, ptr addrspace(1) %out
  br label %end

end:
  ret void
}
