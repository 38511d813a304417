; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 < %s
; EXPECT: llvm-23: wrong-code
; EXPECT: llc-22: wrong-code
; EXPECT: llc-21: wrong-code
; EXPECT: llc-20: wrong-code
; EXPECT: llc-19: wrong-code
target triple = "amdgcn-amd-amdhsa"

define void @f(ptr addrspace(1) %out, i32 %x, i32 %y) {
entry:
  %x.low = icmp slt i32 %x, 100
  %y.high = icmp sgt i32 %y, -100
  %inside = and i1 %x.low, %y.high
  %outsiders = call i32 @llvm.amdgcn.icmp.i32.i1(i1 %inside, i1 false, i32 32)
  %any = icmp ne i32 %outsiders, 0
  br i1 %any, label %mark, label %done

mark:
  store i32 1, ptr addrspace(1) %out
  br label %done

done:
  ret void
}
