; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: crash
; EXPECT: llc-22: crash
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i1 %c) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr <2 x i32>, ptr addrspace(1) %out, i32 %id
  %x = load volatile <2 x i32>, ptr addrspace(1) %q, align 8
  %flipped = xor <2 x i32> %x, splat (i32 -2147483648)
  %chosen = select i1 %c, <2 x i32> zeroinitializer, <2 x i32> %flipped
  %r = extractelement <2 x i32> %chosen, i32 0
  store i32 %r, ptr addrspace(1) %q, align 4
  ret void
}
