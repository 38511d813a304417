; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a < %s
; wavecheck: {"format":1,"seed":3681038389,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %tid
  %x0 = call i32 asm sideeffect "v_mov_b32 $0, 7", "=v"()
  %x1 = call i32 asm sideeffect "v_mov_b32 $0, 7", "=v"()
  %pair = call { i32, i32 } asm sideeffect "v_mov_b32 $0, 1\0Av_mov_b32 $1, 2", "=v,=&v"()
  %a = extractvalue { i32, i32 } %pair, 0
  %b = extractvalue { i32, i32 } %pair, 1
  %y = call i32 asm sideeffect "v_add_u32 $0, $1, $2", "=v,v,v"(i32 %x0, i32 %x1)
  call void asm sideeffect "", "~{v1},~{v3},~{v5},~{v7},~{v9},~{v11},~{v13},~{v15},~{v17},~{v19},~{v21},~{v23},~{v25},~{v27},~{v29},~{v31}"()
  %lo = insertelement <2 x i32> poison, i32 %a, i32 0
  %both = insertelement <2 x i32> %lo, i32 %b, i32 1
  store <2 x i32> %both, ptr addrspace(1) %p, align 8
  %q = getelementptr i8, ptr addrspace(1) %p, i32 12
  store i32 %y, ptr addrspace(1) %q, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

attributes #0 = { "amdgpu-waves-per-eu"="8,8" }
