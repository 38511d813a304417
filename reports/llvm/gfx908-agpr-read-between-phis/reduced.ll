; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -verify-machineinstrs < %s
; wavecheck: {"format":1,"flags":{"verify-machineinstrs":true},"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: invalid-code
; EXPECT: llc-22: invalid-code
; EXPECT: llc-21: invalid-code
; EXPECT: llc-20: invalid-code
; EXPECT: llc-19: invalid-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n, i1 %c, <16 x i32> %x) {
entry:
  br i1 %c, label %then, label %else

then:
  %m0 = call <16 x i32> @llvm.amdgcn.mfma.i32.32x32x8i8(i32 0, i32 0, <16 x i32> zeroinitializer, i32 0, i32 0, i32 0)
  br label %join

else:
  %m1 = call <16 x i32> @llvm.amdgcn.mfma.i32.32x32x8i8(i32 0, i32 0, <16 x i32> %x, i32 0, i32 0, i32 0)
  br label %join

join:
  %a = phi <16 x i32> [ %x, %then ], [ %m1, %else ]
  %b = phi <16 x i32> [ %m0, %then ], [ zeroinitializer, %else ]
  %twice = shufflevector <16 x i32> %a, <16 x i32> poison, <32 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15>
  br label %loop

loop:
  %v = phi <32 x i32> [ %twice, %join ], [ zeroinitializer, %loop ]
  %i = phi i32 [ 0, %join ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr [48 x i32], ptr addrspace(1) %out, i32 %id
  store <32 x i32> %v, ptr addrspace(1) %p, align 16
  %q = getelementptr i8, ptr addrspace(1) %p, i32 128
  store <16 x i32> %b, ptr addrspace(1) %q, align 16
  ret void
}
