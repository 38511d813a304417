; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx950 -O2 < %s
; wavecheck: {"format":1,"flags":{"O":2},"grid":[1,1,1],"block":[128,1,1],"seed":3239809597,"inputs":[0,1,2,3,4,5,6,7,8,9],"promise":"compiles"}
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) noalias readonly %in, ptr addrspace(1) noalias %out, i32 %v1) convergent nounwind {
b0:
  %v2 = call i32 @llvm.amdgcn.workitem.id.x()
  %v3 = getelementptr inbounds [128 x i8], ptr addrspace(1) %in, i32 %v2
  %v53 = getelementptr inbounds [496 x i8], ptr addrspace(1) %out, i32 %v2
  %v4 = getelementptr inbounds i8, ptr addrspace(1) %v3, i32 912
  %v5 = load i32, ptr addrspace(1) %v4, align 4
  %v6 = and i32 %v1, 1610612736
  %v7 = icmp ne i32 %v6, 0
  %v8 = sext i1 %v7 to i32
  %v9 = getelementptr inbounds i8, ptr addrspace(1) %in, i32 156
  %v10 = load i32, ptr addrspace(1) %v9, align 4
  %v11 = add i32 %v10, %v8
  %v12 = getelementptr inbounds i8, ptr addrspace(1) %v3, i32 48
  %v13 = load <4 x float>, ptr addrspace(1) %v12, align 16
  %v14 = call <4 x float> @llvm.amdgcn.pin.agpr.v4f32(<4 x float> %v13, i32 8)
  %v15 = trunc i32 %v10 to i8
  %v16 = sext i8 %v15 to i32
  %v17 = ashr i32 %v16, 8
  %v18 = add i32 %v17, %v11
  %v19 = trunc i32 %v18 to i16
  %v20 = ashr i16 %v19, 6
  %v21 = trunc i16 %v20 to i8
  %v22 = insertelement <2 x i8> poison, i8 %v21, i32 0
  %v23 = getelementptr inbounds i8, ptr addrspace(1) %v3, i32 94
  %v24 = load i16, ptr addrspace(1) %v23, align 2
  %v25 = getelementptr inbounds i8, ptr addrspace(1) %v3, i32 40
  %v26 = load i16, ptr addrspace(1) %v25, align 2
  %v27 = and i16 %v26, 15
  %v28 = lshr i16 %v24, %v27
  %v29 = trunc i16 %v28 to i8
  %v30 = insertelement <2 x i8> %v22, i8 %v29, i32 1
  %v31 = getelementptr inbounds i8, ptr addrspace(1) %v3, i32 24
  %v32 = load <4 x i32>, ptr addrspace(1) %v31, align 4
  %v33 = getelementptr inbounds i8, ptr addrspace(1) %v3, i32 224
  %v34 = load <4 x i32>, ptr addrspace(1) %v33, align 16
  %v35 = shufflevector <4 x i32> %v32, <4 x i32> %v34, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %v36 = call <8 x i32> @llvm.amdgcn.pin.agpr.v8i32(<8 x i32> %v35, i32 110)
  %v37 = getelementptr inbounds i8, ptr addrspace(1) %v3, i32 24
  %v38 = load i32, ptr addrspace(1) %v37, align 4
  %v39 = call i32 @llvm.amdgcn.pin.vgpr.i32(i32 %v38, i32 8)
  %v40 = getelementptr inbounds i8, ptr addrspace(1) %v3, i32 16
  %v41 = load <4 x i32>, ptr addrspace(1) %v40, align 16
  %v42 = shufflevector <4 x i32> %v41, <4 x i32> poison, <2 x i32> <i32 0, i32 1>
  %v43 = call <2 x i32> @llvm.amdgcn.pin.agpr.v2i32(<2 x i32> %v42, i32 2)
  %v44 = shufflevector <4 x i32> %v41, <4 x i32> poison, <2 x i32> <i32 2, i32 3>
  %v45 = call <2 x i32> @llvm.amdgcn.pin.agpr.v2i32(<2 x i32> %v44, i32 0)
  %v46 = bitcast <2 x i32> %v45 to i64
  %v47 = bitcast <2 x i32> %v43 to i64
  %v48 = bitcast <2 x i32> %v45 to i64
  %v49 = or i64 %v48, %v47
  %v50 = xor i64 %v46, %v49
  %v51 = and i64 %v46, %v50
  %v52 = or i64 %v51, %v47
  store i32 %v5, ptr addrspace(1) %v53, align 4
  %v54 = getelementptr inbounds i8, ptr addrspace(1) %v53, i32 16
  store <4 x float> %v14, ptr addrspace(1) %v54, align 16
  %v55 = bitcast <2 x i8> %v30 to i16
  %v56 = sext i16 %v55 to i32
  %v57 = add i32 %v18, %v56
  %v58 = getelementptr inbounds i8, ptr addrspace(1) %v53, i32 32
  store <8 x i32> %v36, ptr addrspace(1) %v58, align 16
  %v59 = xor i32 %v57, %v39
  %v60 = getelementptr inbounds i8, ptr addrspace(1) %v53, i32 64
  store i64 %v52, ptr addrspace(1) %v60, align 8
  %v61 = getelementptr inbounds i8, ptr addrspace(1) %v53, i32 72
  store i32 %v59, ptr addrspace(1) %v61, align 4
  ret void
}

declare <2 x i32> @llvm.amdgcn.pin.agpr.v2i32(<2 x i32>, i32)
declare <4 x float> @llvm.amdgcn.pin.agpr.v4f32(<4 x float>, i32)
declare <8 x i32> @llvm.amdgcn.pin.agpr.v8i32(<8 x i32>, i32)
declare i32 @llvm.amdgcn.pin.vgpr.i32(i32, i32)
declare i32 @llvm.amdgcn.workitem.id.x()
