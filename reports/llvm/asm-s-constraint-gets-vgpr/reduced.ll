; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, i16 %x) {
  %b = call i16 @llvm.bswap.i16(i16 %x)
  %e = sext i16 %b to i32
  %r = call i32 asm "s_mov_b32 $0, $1", "=s,s"(i32 %e)
  store i32 %r, ptr addrspace(1) %out
  ret void
}
