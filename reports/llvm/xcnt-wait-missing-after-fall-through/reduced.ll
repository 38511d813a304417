; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; EXPECT: llvm-23: sync
; EXPECT: llc-22: clean
; EXPECT: llc-21: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %a, i32 %b) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [2016 x i8], ptr addrspace(1) %out, i32 %id
  %asks = icmp sgt i32 %b, 0
  br i1 %asks, label %ask, label %read
ask:
  %reads = icmp ne i32 %a, 0
  br i1 %reads, label %read, label %write
read:
  %x = load <8 x float>, ptr addrspace(1) %in, align 16
  br label %end
write:
  store i8 0, ptr addrspace(1) %out, align 4
  br label %end
end:
  %r = phi <8 x float> [ %x, %read ], [ zeroinitializer, %write ]
  store <8 x float> %r, ptr addrspace(1) %to, align 16
  ret void
}
