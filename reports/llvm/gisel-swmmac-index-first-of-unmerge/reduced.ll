; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -global-isel < %s
; wavecheck: {"format":1,"flags":{"global-isel":true},"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <2 x i32>, ptr addrspace(1) %in, i32 %tid
  %pair = load <2 x i32>, ptr addrspace(1) %p, align 8
  %second = extractelement <2 x i32> %pair, i32 1
  %index = trunc i32 %second to i16
  %r = call <8 x i32> @llvm.amdgcn.swmmac.i32.16x16x32.iu8.v8i32.v2i32.v4i32.i16(i1 false, <2 x i32> %pair, i1 false, <4 x i32> <i32 1, i32 1, i32 1, i32 1>, <8 x i32> zeroinitializer, i16 %index, i1 false)
  %q = getelementptr <8 x i32>, ptr addrspace(1) %out, i32 %tid
  store <8 x i32> %r, ptr addrspace(1) %q, align 32
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare <8 x i32> @llvm.amdgcn.swmmac.i32.16x16x32.iu8.v8i32.v2i32.v4i32.i16(i1, <2 x i32>, i1, <4 x i32>, <8 x i32>, i16, i1)
