; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n, i32 %x) {
entry:
  br label %loop
loop:
  %r = call { i32, i32 } asm "", "=a,=v,0,1"(i32 -268435456, i32 %x)
  %a = extractvalue { i32, i32 } %r, 0
  %c = icmp eq i32 %n, 0
  br i1 %c, label %loop, label %exit
exit:
  store i32 %a, ptr addrspace(1) %out
  ret void
}
