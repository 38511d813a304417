; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1170 -O3 < %s
; EXPECT: llvm-23: crash
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in, ptr addrspace(1) %out, <2 x i32> %0, ptr addrspace(1) %1) #0 {
  %3 = getelementptr i8, ptr addrspace(1) %in, i64 32
  %4 = load i32, ptr addrspace(1) %3, align 2
  %5 = getelementptr i8, ptr addrspace(1) %in, i64 32
  %6 = load <2 x i32>, ptr addrspace(1) %5, align 2
  %7 = call <2 x i32> @llvm.fshr.v2i32(<2 x i32> %0, <2 x i32> %6, <2 x i32> %0)
  %8 = extractelement <2 x i32> %7, i64 0
  call void asm "", "v,{v59}"(i32 %8, i32 %4)
  %9 = load <12 x i32>, ptr addrspace(1) inttoptr (i64 32 to ptr addrspace(1)), align 16
  %10 = call <2 x i32> asm "", "={v[27:28]}"()
  %11 = call <2 x i32> asm "", "={v[25:26]}"()
  call void asm sideeffect "", "~{v2},~{v3},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11},~{v12},~{v13},~{v14},~{v15},~{v16},~{v17},~{v18},~{v19},~{v20},~{v21},~{v22},~{v23},~{v24},~{v29},~{v30},~{v31},~{v32},~{v33},~{v34},~{v35},~{v36},~{v37},~{v38},~{v39},~{v40},~{v41},~{v42},~{v43},~{v44},~{v45},~{v46},~{v47},~{v48},~{v49},~{v50},~{v51},~{v52},~{v53},~{v54},~{v55},~{v56},~{v57},~{v58},~{v59}"()
  %12 = add <2 x i32> %11, <i32 -1, i32 -1>
  store i32 0, ptr addrspace(1) %1, align 16
  store i32 0, ptr addrspace(1) null, align 4
  store i16 0, ptr addrspace(1) %out, align 8
  store <12 x i32> %9, ptr addrspace(1) null, align 16
  %13 = getelementptr i8, ptr addrspace(1) %1, i64 112
  store <2 x i32> %10, ptr addrspace(1) %13, align 8
  %14 = getelementptr i8, ptr addrspace(1) %1, i64 120
  store <2 x i32> %12, ptr addrspace(1) %14, align 8
  ret void
}

declare <2 x i32> @llvm.fshr.v2i32(<2 x i32>, <2 x i32>, <2 x i32>)

attributes #0 = { "amdgpu-waves-per-eu"="15" }
