; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 < %s
; wavecheck: {"format":1,"block":[1,1,1],"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: rejected
; EXPECT: llc-22: rejected
; EXPECT: llc-21: rejected
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define weak hidden void @leaf(<16 x i64> %v) #0 {
entry:
  ret void
}

define hidden i32 @f(<16 x i64> %v) #0 {
entry:
  call void @leaf(<16 x i64> %v)
  br label %next

next:
  %dwords = bitcast <16 x i64> %v to <32 x i32>
  %r = extractelement <32 x i32> %dwords, i32 2
  ret i32 %r
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) #0 {
entry:
  %r = call i32 @f(<16 x i64> zeroinitializer)
  store i32 %r, ptr addrspace(1) %out, align 4
  ret void
}

attributes #0 = { "amdgpu-waves-per-eu"="8" "amdgpu-agpr-alloc"="8" }
