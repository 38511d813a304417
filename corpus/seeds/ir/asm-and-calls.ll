; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -O1 -verify-machineinstrs < %s
; wavecheck: {"format":1,"flags":{"O":1,"verify-machineinstrs":true,"llvm-passes":"default<O2>"},"grid":[1,1,1],"block":[32,1,1],"seed":2277081693,"inputs":[0,1,2,3,4,5,6,7,8,9],"promise":"compiles"}
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) noalias readonly %in, ptr addrspace(1) noalias %out, i8 %v1, i64 %v2) convergent nounwind "amdgpu-waves-per-eu"="12" {
b0:
  %v3 = call i32 @llvm.amdgcn.workitem.id.x()
  %v4 = getelementptr inbounds [128 x i8], ptr addrspace(1) %in, i32 %v3
  %v35 = getelementptr inbounds [2016 x i8], ptr addrspace(1) %out, i32 %v3
  %v5 = getelementptr inbounds i8, ptr addrspace(1) %v4, i32 16
  %v6 = load i32, ptr addrspace(1) %v5, align 4
  %v7 = call i32 asm "s_wait_alu 0\0Av_mov_b32 $0, $1\0As_wait_alu 0", "=v,s"(i32 32767) convergent
  %v8 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 65024
  %v9 = atomicrmw xor ptr addrspace(1) %v8, i32 %v7 syncscope("agent") monotonic
  %v10 = zext i8 %v1 to i32
  %v11 = call i32 asm sideeffect "s_wait_alu 0\0Av_xor_b32 $0, $1, $2\0As_wait_alu 0", "=v,v,v"(i32 %v6, i32 %v10) convergent
  %v12 = trunc i64 %v2 to i32
  %v13 = getelementptr inbounds i8, ptr addrspace(1) %v4, i32 80
  %v14 = load <5 x i32>, ptr addrspace(1) %v13, align 16
  %v15 = call i32 asm sideeffect "; wavecheck.probe.1 19, early v32 $0, tied0 v32 $1, in v160 $2, in v32 $3, clobber v[106:114]", "=&v,0,{v[2:6]},v,~{v[106:113]},~{v114}"(i32 %v12, <5 x i32> %v14, i32 %v11) convergent
  %v16 = getelementptr inbounds i8, ptr addrspace(1) %v4, i32 888
  %v17 = load i32, ptr addrspace(1) %v16, align 4
  %v18 = call i32 asm "s_wait_alu 0\0Av_xor_b32 $0, $2, $0\0As_wait_alu 0", "=v,0,v"(i32 %v7, i32 %v17) convergent
  %v19 = getelementptr inbounds i8, ptr addrspace(1) %out, i32 65152
  %v20 = sext i8 %v1 to i32
  %v21 = atomicrmw max ptr addrspace(1) %v19, i32 %v20 syncscope("agent") monotonic
  %v22 = call i32 asm "; wavecheck.probe.1 51, out v32 $0, in v32 $1", "=v,v"(i32 %v18) convergent
  %v23 = and i32 %v22, 63
  %v24 = getelementptr inbounds [64 x i8], ptr addrspace(1) %v4, i32 %v23
  %v25 = getelementptr inbounds i8, ptr addrspace(1) %v24, i32 144
  %v26 = load <32 x half>, ptr addrspace(1) %v25, align 16
  %v27 = and i32 %v22, 31
  %v28 = and i32 %v3, 31
  %v29 = xor i32 %v28, %v27
  %v30 = shl i32 %v29, 2
  %v31 = bitcast <32 x half> %v26 to <16 x i32>
  %v32 = extractelement <16 x i32> %v31, i32 3
  %v33 = call i32 @llvm.amdgcn.ds.bpermute(i32 %v30, i32 %v32)
  %v34 = call i32 asm sideeffect "s_wait_alu 0\0Av_or_b32 $0, $1, $2\0As_wait_alu 0", "=v,n,v"(i32 8, i32 %v33) convergent
  store i32 %v22, ptr addrspace(1) %v35, align 4
  %v36 = getelementptr inbounds i8, ptr addrspace(1) %v35, i32 16
  store <32 x half> %v26, ptr addrspace(1) %v36, align 16
  %v37 = xor i32 %v15, %v34
  %v38 = getelementptr inbounds i8, ptr addrspace(1) %v35, i32 80
  store i32 %v37, ptr addrspace(1) %v38, align 4
  ret void
}

declare i32 @llvm.amdgcn.ds.bpermute(i32, i32)
declare i32 @llvm.amdgcn.workitem.id.x()
