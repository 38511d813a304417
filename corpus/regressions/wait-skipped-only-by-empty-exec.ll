; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; The load reaches the probe with no wait only through an s_cbranch_execz that is never taken.
; EXPECT: llc-22: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i1 %uniform) {
entry:
  br i1 %uniform, label %clobber, label %load

clobber:
  call void asm sideeffect "; wavecheck.probe.1 1, clobber v1", "~{v1},~{memory}"()
  br label %join

load:
  %from = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr i32, ptr addrspace(1) %in, i32 %from
  %loaded = load i32, ptr addrspace(1) %source
  br label %join

join:
  %result = phi i32 [ 0, %clobber ], [ %loaded, %load ]
  %to = call i32 @llvm.amdgcn.workitem.id.x()
  %target = getelementptr i32, ptr addrspace(1) %out, i32 %to
  store i32 %result, ptr addrspace(1) %target
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
