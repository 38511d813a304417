; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 -global-isel < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x i8> %x) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %max = call <2 x i8> @llvm.smax.v2i8(<2 x i8> <i8 1, i8 1>, <2 x i8> %x)
  %half = bitcast <2 x i8> %max to half
  %is_first = icmp eq i32 %id, 0
  br i1 %is_first, label %end, label %other
other:
  br label %end
end:
  %r = phi half [ %half, %other ], [ 0.0, %entry ]
  store half %r, ptr addrspace(1) %out
  ret void
}
