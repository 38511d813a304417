; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; wavecheck: {"format":1,"seed":3520395914,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 %a) {
entry:
  %low = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %a, i32 1)
  %carry = extractvalue { i32, i1 } %low, 1
  %carry32 = zext i1 %carry to i32
  %b = load i32, ptr addrspace(1) %in, align 4
  %sum = add i32 %b, -2097152
  %high = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %sum, i32 %carry32)
  %overflow = extractvalue { i32, i1 } %high, 1
  br i1 %overflow, label %overflowed, label %done

done:
  ret void

overflowed:
  store i32 0, ptr addrspace(1) %out, align 4
  ret void
}

declare { i32, i1 } @llvm.uadd.with.overflow.i32(i32, i32)
