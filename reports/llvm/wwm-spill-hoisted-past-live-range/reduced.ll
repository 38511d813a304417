; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1201 -mattr=+wavefrontsize64 < %s
; wavecheck: {"format":1,"seed":2600471528,"inputs":[1],"promise":"compiles"}
; EXPECT: llvm-23: clean
; EXPECT: llc-22: liveness
; EXPECT: llc-21: clean
; EXPECT: llc-20: clean
; EXPECT: llc-19: clean
; EXPECT: embedded: clean
target triple = "amdgcn-amd-amdhsa"

define internal fastcc <2 x bfloat> @f0(<4 x i32> %v2, <2 x ptr addrspace(1)> %v3, ptr addrspace(1) %out, <2 x i32> %v5, ptr addrspace(1) %in, i1 %0, i1 %1) {
b0:
  br label %b2

b2:
  br i1 %1, label %b3, label %b5

b3:
  br i1 %0, label %b2, label %b5

b5:
  call void asm sideeffect "", "~{s51},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11},~{v12},~{v13},~{v15},~{v16},~{v17},~{v18},~{v19},~{v20},~{v21},~{v22},~{v23},~{v24},~{v25},~{v26},~{v27},~{v28},~{v29},~{v30},~{v31},~{v32},~{v33},~{v34},~{v35},~{v36},~{v37},~{v38},~{v39},~{v40},~{v41},~{v42},~{v43},~{v44},~{v45},~{v46},~{v47},~{v48},~{v49},~{v50},~{v51},~{v52},~{v53},~{v54},~{v55},~{v56},~{v57},~{v58},~{v59},~{v60},~{v61},~{v62},~{v63},~{v64},~{v65},~{v66},~{v67},~{v68},~{v69},~{v70},~{v71},~{v72},~{v73},~{v74},~{v75},~{v76},~{v77},~{v78},~{v79},~{v80},~{v81},~{v82},~{v83},~{v84},~{v85},~{v86},~{v87},~{v88},~{v89},~{v90},~{v91},~{v92},~{v93},~{v94},~{v95},~{v96},~{v97},~{v98},~{v99},~{v100},~{v101},~{v102},~{v103},~{v104},~{v105},~{v106},~{v107},~{v108},~{v109},~{v110},~{v111},~{v112},~{v113},~{v114},~{v115},~{v116},~{v117},~{v118},~{v119},~{v120},~{v121},~{v122},~{v123},~{v124},~{v125},~{v126},~{v127},~{v128},~{v129},~{v130},~{v131},~{v132},~{v133},~{v134},~{v135},~{v136},~{v137},~{v138},~{v139},~{v140},~{v141},~{v142},~{v143},~{v144},~{v145},~{v146},~{v147},~{v148},~{v149},~{v150},~{v151},~{v152},~{v153},~{v154},~{v155},~{v156},~{v157},~{v158},~{v159},~{v160},~{v161},~{v162},~{v163},~{v164},~{v165},~{v166},~{v167},~{v168},~{v169},~{v170},~{v171},~{v172},~{v173},~{v174},~{v175},~{v176},~{v177},~{v178},~{v179},~{v180},~{v181},~{v182},~{v183},~{v184},~{v185},~{v186},~{v187}"()
  call void asm sideeffect "", "v"(<2 x i32> <i32 1, i32 1>)
  ret <2 x bfloat> zeroinitializer
}

define amdgpu_kernel void @k(ptr addrspace(1) noalias %in, i64 %0) {
b0:
  %v2 = call i32 @llvm.amdgcn.workitem.id.x()
  %v3 = getelementptr [128 x i8], ptr addrspace(1) %in, i32 %v2
  %v14 = call <32 x i32> asm sideeffect "; wavecheck.probe.1 59, out s1024 $0", "=s"()
  %v16 = call { <16 x i32>, <16 x i32> } asm sideeffect "; wavecheck.probe.1 90, out s512 $0, out s512 $1", "=s,=s"()
  %v17 = extractvalue { <16 x i32>, <16 x i32> } %v16, 0
  %v18 = extractvalue { <16 x i32>, <16 x i32> } %v16, 1
  call void asm sideeffect "; wavecheck.probe.1 3", ""()
  call void asm sideeffect "; wavecheck.probe.1 0", ""()
  br label %b2

b2:
  %v41 = phi i32 [ 0, %b0 ], [ %v65, %b3 ], [ %v67, %b4 ]
  %v53 = call fastcc <2 x bfloat> @f0(<4 x i32> zeroinitializer, <2 x ptr addrspace(1)> zeroinitializer, ptr addrspace(1) %v3, <2 x i32> <i32 1, i32 1>, ptr addrspace(1) %in, i1 false, i1 false)
  %v55 = load i8, ptr addrspace(1) %v3, align 1
  %v57 = icmp ne i8 %v55, 0
  br i1 %v57, label %b3, label %b4

b3:
  %v65 = add i32 %v41, 1
  %v66 = icmp ult i32 %v65, 3
  br i1 %v66, label %b2, label %b5

b4:
  %v67 = add i32 %v41, 1
  %v68 = icmp ult i32 %v67, 3
  br i1 %v68, label %b2, label %b5

b5:
  call void asm sideeffect "", "s"(<32 x i32> %v14)
  call void asm sideeffect "", "s"(<16 x i32> %v18)
  call void asm sideeffect "", "s"(<16 x i32> %v17)
  %v80 = call <32 x i32> asm sideeffect "; wavecheck.probe.1 55, out s1024 $0, in s32 $1", "=s,s"(i32 16777215)
  %v81 = call <32 x i32> asm sideeffect "; wavecheck.probe.1 31, out s1024 $0", "=s"()
  %v82 = call { <32 x i32>, <4 x i32>, <2 x i32> } asm sideeffect "; wavecheck.probe.1 94, out s1024 $0, out s128 $1, out s64 $2, in s32 $3", "=s,=s,=s,s"(i32 16777215)
  %v83 = extractvalue { <32 x i32>, <4 x i32>, <2 x i32> } %v82, 0
  %v85 = extractvalue { <32 x i32>, <4 x i32>, <2 x i32> } %v82, 2
  %v93 = icmp ne i32 %v41, 0
  br i1 %v93, label %b7, label %b9

b7:
  store i64 %0, ptr addrspace(1) %v3, align 8
  br label %b9

b9:
  call void asm sideeffect "", "s,v"(<32 x i32> %v83, <2 x i32> %v85)
  call void asm sideeffect "", "s,s"(<32 x i32> %v80, <4 x i32> zeroinitializer)
  call void asm sideeffect "", "s"(<32 x i32> %v81)
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
