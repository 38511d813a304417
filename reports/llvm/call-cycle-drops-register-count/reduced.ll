; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 < %s
; wavecheck: {"format":1,"seed":1,"inputs":[0],"promise":"compiles"}
; EXPECT: llvm-23: resource
; EXPECT: llc-22: resource
; EXPECT: llc-21: resource
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define hidden void @wide(i1 %again) {
entry:
  call void asm sideeffect "v_mov_b32 v100, 0", "~{v100}"()
  br i1 %again, label %recurse, label %done

recurse:
  call void @outer()
  br label %done

done:
  ret void
}

define internal void @middle(i1 %again) {
entry:
  call void @wide(i1 false)
  br i1 %again, label %recurse, label %done

recurse:
  call void @outer()
  br label %done

done:
  ret void
}

define internal void @outer() {
entry:
  call void @middle(i1 false)
  ret void
}

define amdgpu_kernel void @k() {
entry:
  call void @outer()
  ret void
}
