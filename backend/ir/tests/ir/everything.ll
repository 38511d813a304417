; Every form that the parser reads and LLVM 22 does too.
source_filename = "d\C3\A9j\C3\A0.hip"
target triple = "amdgcn-amd-amdhsa"

module asm "; first"

%outer = type { %"in ner", [2 x <3 x half>] }
%"in ner" = type <{ i8, i64 }>
%handle = type opaque
%0 = type { i32 }

$shared = comdat any

@0 = private unnamed_addr addrspace(4) constant [4 x i8] c"a\00\FF\22", section "llvm.metadata"
@table = protected addrspace(1) externally_initialized global %outer { %"in ner" <{ i8 -1, i64 7 }>, [2 x <3 x half>] zeroinitializer }, align 64, !note !0 #2
@lds = internal addrspace(3) global [64 x %0] poison, no_sanitize_address
@outside = external hidden addrspace(1) global %handle
@shared = linkonce_odr addrspace(1) global ptr addrspacecast (ptr addrspace(1) getelementptr inbounds nuw (i8, ptr addrspace(1) @table, i64 8) to ptr), comdat
@wide = addrspace(1) global { i128, i256, i256, fp128 } { i128 -2, i256 -3, i256 340282366920938463463374607431768211457, fp128 0xL00000000000000003FFF000000000000 }
@sum = addrspace(1) global i64 add nuw (i64 ptrtoint (ptr @"a b" to i64), i64 u0x10)
@other = weak alias i32, ptr addrspace(1) @table

declare !note !0 extern_weak noundef i32 @printf(ptr noundef align 1, ...) local_unnamed_addr nounwind "key"
declare i32 @llvm.read_register.i32(metadata)
declare token @llvm.experimental.convergence.entry()

define internal fastcc range(i32 0, 8) i32 @"a b"(ptr addrspace(5) byval(%outer) align 8 %"x y", i32 inreg, i32 signext %7) unnamed_addr #0 section ".text.f" comdat($shared) align 16 !dbg !4 {
  add nsw i32 %0, %7
    #dbg_value(!DIArgList(i32 %9, i32 %0), !6, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !7)
  br label %"2", !dbg !7
"2":
  ret i32 %9
}

define void @converges() convergent {
  %token = call token @llvm.experimental.convergence.entry()
  call void @converges() [ "convergencectrl"(token %token) ]
  ret void
}

define amdgpu_kernel void @k(ptr addrspace(1) noalias captures(none) %p, <2 x float> %f, <2 x ptr> %ps, ptr %fn) #0 #1 {
entry:
  %a = alloca [4 x i32], i32 2, align 16, addrspace(5)
  %v = load atomic volatile i32, ptr addrspace(1) %p syncscope("agent") acquire, align 4, !range !1
  %u = load bfloat, ptr addrspace(1) %p, !invariant.load !{}
  store atomic i32 %v, ptr addrspace(3) @lds release, align 4
  %pair = cmpxchg weak volatile ptr addrspace(1) %p, i32 0, i32 %v syncscope("workgroup-one-as") acq_rel monotonic
  %old = atomicrmw volatile uinc_wrap ptr addrspace(1) %p, i32 5 seq_cst, align 8
  fence syncscope("wavefront") release
  %flag = extractvalue { i32, i1 } %pair, 1, !note !0
  %nest = insertvalue %outer undef, i64 3, 0, 1
  %n = fneg nnan nsz <2 x float> %f
  %q = fdiv fast <2 x float> %n, <float 0x7FF0000020000000, float -0.0>, !fpmath !{float 2.5}
  %c = fcmp ninf ult <2 x float> %q, splat (float 0x3FB99999A0000000)
  %s = select <2 x i1> %c, <2 x double> <double 1.0e300, double 0.25>, <2 x double> poison
  %t = fptrunc contract <2 x double> %s to <2 x half>
  %m = shufflevector <2 x half> %t, <2 x half> <half 0xH3C00, half 2.0>, <3 x i32> <i32 3, i32 undef, i32 0>
  %e = extractelement <3 x half> %m, i64 1
  %i = insertelement <3 x half> %m, half %e, i32 %v
  %g = getelementptr nusw %outer, <2 x ptr> %ps, i32 1, i32 1, <2 x i64> <i64 0, i64 1>
  %z = zext nneg i32 %v to i64
  %k = icmp samesign ugt i64 %z, 4294967296
  %r = notail call fastcc i32 @"a b"(ptr addrspace(5) byval(%outer) align 8 %a, i32 inreg 1, i32 signext %old) #1
  %w = tail call i32 (ptr, ...) @printf(ptr null, double 1.5) nounwind
  %x = call i32 @llvm.read_register.i32(metadata !{!"exec_lo"})
  %y = call i32 @llvm.smax.i32(i32 %x, i32 %w)
  %o = call { i32, <2 x i32> } asm sideeffect alignstack "a $0\0A\09b ${1:r}", "=&v,={a[2:3]},0,si,^VA,~{vcc},~{v7}"(i32 %y, i32 1, i32 %r)
  call void %fn()
  switch i32 %v, label %loop [ i32 -1, label %done
                               i32 2, label %done ]
loop:
  %j = phi nsz float [ 0.0, %entry ], [ %next, %loop ], !note !0
  %next = freeze float %j
  br i1 %flag, label %loop, label %done, !llvm.loop !8
done:
  %h = phi i1 [ true, %entry ], [ true, %entry ], [ %k, %loop ]
  ret void
dead:
  %self = or disjoint i32 %self, 1
  unreachable
}

attributes #0 = { alignstack=16 memory(argmem: readwrite, inaccessiblemem: read) "amdgpu-waves-per-eu"="2,4" }
attributes #1 = { nounwind "empty"="" }
attributes #2 = { "bss-section"="b" }

!llvm.dbg.cu = !{!2}
!llvm.module.flags = !{!9, !10}

!0 = !{!"note\0A", null, ptr @k, !{i1 true}}
!1 = !{i32 0, i32 64}
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, producer: "a, b)", isOptimized: true, emissionKind: FullDebug)
!3 = !DIFile(filename: "f.c", directory: "/")
!4 = distinct !DISubprogram(name: "f", scope: !3, file: !3, line: 1, type: !5, flags: DIFlagPrototyped | DIFlagArtificial, spFlags: DISPFlagDefinition, unit: !2)
!5 = !DISubroutineType(types: !{null})
!6 = !DILocalVariable(name: "x", scope: !4, type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
!7 = !DILocation(line: 2, column: 3, scope: !4)
!8 = distinct !{!8}
!9 = !{i32 2, !"Debug Info Version", i32 3}
!10 = !{i32 1, !"amdhsa_code_object_version", i32 500}
