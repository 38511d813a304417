; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -global-isel -verify-machineinstrs < %s
; wavecheck: {"format":1,"flags":{"global-isel":true,"verify-machineinstrs":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
; EXPECT: embedded: clean

define internal { i32, <4 x double>, i32 } @f() {
  ret { i32, <4 x double>, i32 } zeroinitializer
}

define internal { i32, <4 x double>, i32 } @g() {
  ret { i32, <4 x double>, i32 } { i32 1, <4 x double> zeroinitializer, i32 1 }
}

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [64 x i8], ptr addrspace(1) %out, i32 %id
  %q = getelementptr i8, ptr addrspace(1) %p, i32 32
  %first = icmp eq i32 %id, 0
  %callee = select i1 %first, ptr @f, ptr @g
  %r = call { i32, <4 x double>, i32 } %callee()
  %vector = extractvalue { i32, <4 x double>, i32 } %r, 1
  %last = extractvalue { i32, <4 x double>, i32 } %r, 2
  store <4 x double> %vector, ptr addrspace(1) %p, align 16
  store i32 %last, ptr addrspace(1) %q, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
