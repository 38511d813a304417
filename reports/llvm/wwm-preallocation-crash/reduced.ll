; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1034 < %s
; EXPECT: llvm-23: crash
; EXPECT: llc-22: inconclusive
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %in) #0 {
  %1 = call i32 @llvm.amdgcn.workitem.id.x()
  %2 = getelementptr [128 x i8], ptr addrspace(1) %in, i32 %1
  %3 = getelementptr [2016 x i8], ptr addrspace(1) null, i32 %1
  %4 = getelementptr i8, ptr addrspace(1) %2, i32 12524
  %5 = load i32, ptr addrspace(1) %4, align 4
  %6 = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %5)
  %7 = call i64 @llvm.amdgcn.wave.reduce.sub.i64(i64 0, i32 0)
  %8 = load i8, ptr addrspace(1) null, align 4
  %9 = icmp eq i8 %8, 0
  br i1 %9, label %10, label %11

10:
  call void asm sideeffect "", "~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11},~{v12},~{v13},~{v14},~{v15},~{v16},~{v17},~{v18},~{v19},~{v20},~{v21},~{v22},~{v23},~{v24},~{v25},~{v26},~{v27},~{v28},~{v29},~{v30},~{v31},~{v32},~{v33},~{v34},~{v35},~{v36},~{v37},~{v38},~{v39},~{v40},~{v41},~{v42},~{v43},~{v44},~{v45},~{v46},~{v47},~{v48},~{v49},~{v50},~{v51},~{v52}"()
  br label %11

11:
  call void asm sideeffect "", "~{v[53:54]},~{v[58:59]}"()
  %12 = load i64, ptr addrspace(1) %4, align 4
  %13 = call { i64, i1 } @llvm.sadd.with.overflow.i64(i64 %12, i64 %7)
  %14 = extractvalue { i64, i1 } %13, 1
  %15 = zext i1 %14 to i32
  %16 = add i32 %6, %15
  store i32 %16, ptr addrspace(1) %3, align 4
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()

declare i32 @llvm.amdgcn.strict.wwm.i32(i32)

declare i64 @llvm.amdgcn.wave.reduce.sub.i64(i64, i32)

declare { i64, i1 } @llvm.sadd.with.overflow.i64(i64, i64)

attributes #0 = { "amdgpu-waves-per-eu"="16,16" }
