; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: llvm-23: sync
; EXPECT: llc-22: sync
; EXPECT: llc-21: sync
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, <3 x i32> %step) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [2016 x i8], ptr addrspace(1) %out, i32 %id
  store i32 0, ptr addrspace(1) %to
  %old = atomicrmw fmin ptr addrspace(1) %to, <2 x half> zeroinitializer syncscope("singlethread") seq_cst
  %bits = bitcast <2 x half> %old to i32
  br label %loop
loop:
  %x = load <3 x i32>, ptr addrspace(1) %to
  %y = add <3 x i32> %x, %step
  store <3 x i32> %y, ptr addrspace(1) %to
  %again = icmp ne i32 %bits, 0
  br i1 %again, label %loop, label %end
end:
  ret void
}
