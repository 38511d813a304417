; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: sync
; EXPECT: llc-22: sync
; EXPECT: llc-21: sync
; EXPECT: llc-20: sync
; EXPECT: llc-19: clean
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %p
  store i32 0, ptr addrspace(1) %q
  %c = icmp eq i32 %n, 0
  br i1 %c, label %join, label %other
other:
  %y = call i32 asm sideeffect "v_mov_b32 $0, 7", "={v1},~{memory}"()
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ %y, %other ]
  store i32 %r, ptr addrspace(1) %q
  ret void
}
