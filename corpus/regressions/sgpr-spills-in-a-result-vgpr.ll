; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 < %s
; wavecheck: {"format":1,"seed":1394320853,"inputs":[0],"promise":"compiles"}
; EXPECT: embedded: clean
; The calls clobber every VGPR in the budget, and SGPRs must not be spilled to one that returns a result.
target triple = "amdgcn-amd-amdhsa"

define internal { <9 x i32>, float } @f2() {
b0:
  ret { <9 x i32>, float } zeroinitializer
}

define internal { <4 x i32>, <16 x i32> } @f0(ptr addrspace(1) %in, i1 %0, i64 %1, i1 %2) {
b0:
  %v81 = call ptr addrspace(1) @llvm.amdgcn.readfirstlane.p1(ptr addrspace(1) %in)
  %v83 = load i32, ptr addrspace(1) %v81, align 4
  %v139 = call { <9 x i32>, float } @f2()
  %v166 = icmp uge i64 %1, 0
  br i1 %v166, label %b20, label %b18

b18:
  %v171 = call { <4 x i32>, <4 x i32>, <8 x i32>, <8 x i32>, <8 x i32> } asm sideeffect "", "=s,=s,=s,=s,=s,s"(i32 %v83)
  %v172 = extractvalue { <4 x i32>, <4 x i32>, <8 x i32>, <8 x i32>, <8 x i32> } %v171, 0
  %v173 = extractvalue { <4 x i32>, <4 x i32>, <8 x i32>, <8 x i32>, <8 x i32> } %v171, 1
  %v174 = extractvalue { <4 x i32>, <4 x i32>, <8 x i32>, <8 x i32>, <8 x i32> } %v171, 2
  %v176 = extractvalue { <4 x i32>, <4 x i32>, <8 x i32>, <8 x i32>, <8 x i32> } %v171, 3
  %v177 = extractvalue { <4 x i32>, <4 x i32>, <8 x i32>, <8 x i32>, <8 x i32> } %v171, 4
  %v178 = call { <8 x i32>, <8 x i32>, <8 x i32>, <4 x i32>, <4 x i32>, <8 x i32> } asm sideeffect "", "=s,=s,=s,=s,=s,=s"()
  %v179 = extractvalue { <8 x i32>, <8 x i32>, <8 x i32>, <4 x i32>, <4 x i32>, <8 x i32> } %v178, 0
  %v180 = extractvalue { <8 x i32>, <8 x i32>, <8 x i32>, <4 x i32>, <4 x i32>, <8 x i32> } %v178, 1
  %v181 = extractvalue { <8 x i32>, <8 x i32>, <8 x i32>, <4 x i32>, <4 x i32>, <8 x i32> } %v178, 2
  %v182 = extractvalue { <8 x i32>, <8 x i32>, <8 x i32>, <4 x i32>, <4 x i32>, <8 x i32> } %v178, 3
  %v183 = extractvalue { <8 x i32>, <8 x i32>, <8 x i32>, <4 x i32>, <4 x i32>, <8 x i32> } %v178, 4
  %v184 = extractvalue { <8 x i32>, <8 x i32>, <8 x i32>, <4 x i32>, <4 x i32>, <8 x i32> } %v178, 5
  %v185 = call <8 x i32> asm sideeffect "", "=s"()
  br label %b28

b28:
  br i1 %0, label %b28, label %b29

b29:
  call void asm sideeffect "", "v,v,s"(<8 x i32> %v174, <8 x i32> %v185, <8 x i32> %v176)
  call void asm sideeffect "", "s,s,s,s"(<8 x i32> %v181, <4 x i32> %v182, <8 x i32> %v184, <8 x i32> %v177)
  call void asm sideeffect "", "s,s,s,s,s"(<4 x i32> %v183, <8 x i32> %v180, <8 x i32> %v179, <4 x i32> %v173, <4 x i32> %v172)
  br i1 %2, label %b21, label %b19

b19:
  br i1 %v166, label %b18, label %b22

b20:
  br label %b21

b21:
  br label %b22

b22:
  ret { <4 x i32>, <16 x i32> } zeroinitializer
}

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out) #0 {
b0:
  %v14 = call { <4 x i32>, <16 x i32> } @f0(ptr addrspace(1) %in, i1 false, i64 0, i1 false)
  %v15 = extractvalue { <4 x i32>, <16 x i32> } %v14, 0
  store <4 x i32> %v15, ptr addrspace(1) %out, align 16
  ret void
}

declare ptr addrspace(1) @llvm.amdgcn.readfirstlane.p1(ptr addrspace(1))

attributes #0 = { "amdgpu-waves-per-eu"="6" }
