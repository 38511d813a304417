; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250 < %s
; wavecheck: {"format":1,"block":[32,1,1],"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: sync
; EXPECT: llc-21: sync
; EXPECT: embedded: clean

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n, ptr addrspace(1) %in) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [2016 x i8], ptr addrspace(1) %out, i32 %id
  %x = load i32, ptr addrspace(1) %in
  %c = icmp eq i32 %n, 5
  br i1 %c, label %then, label %join
then:
  %q = getelementptr i8, ptr addrspace(1) %p, i32 4
  %r = call ptr addrspace(1) asm "", "=v,0"(ptr addrspace(1) %q)
  store i32 0, ptr addrspace(1) %r
  br label %join
join:
  store i32 %x, ptr addrspace(1) %p
  ret void
}
