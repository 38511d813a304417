//! Mutants are valid, varied and reproducible, and keep to what the compiler has to take.

use wavecheck_case::Flags;
use wavecheck_generate::{Config, Feature, Host, Mutants};
use wavecheck_ir::Module;
use wavecheck_isa::Target;
use wavecheck_testkit::{has_tools, pipe};

use crate::cases;

const HOST: &str = r#"
@tile = internal addrspace(3) global [64 x i32] poison
@unused = addrspace(1) global i32 0

define amdgpu_kernel void @sum(ptr addrspace(1) %out, i32 %n) !dbg !3 {
entry:
  %slot = alloca i32, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x(), !dbg !4
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  store i32 %id, ptr addrspace(3) %own, align 4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw i32 %i, 1
  %old = atomicrmw add ptr addrspace(1) %out, i32 %next monotonic
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define <2 x half> @clamp(<2 x half> %a, float inreg %b, i16 %c) {
  %zeros = call i16 @llvm.ctlz.i16(i16 %c, i1 true)
  %wide = uitofp i16 %zeros to float
  %scaled = fmul nnan float %wide, %b
  %narrow = fptrunc float %scaled to half
  %both = insertelement <2 x half> %a, half %narrow, i32 1
  %swapped = shufflevector <2 x half> %both, <2 x half> %a, <2 x i32> <i32 1, i32 2>
  %r = call <2 x half> @llvm.minnum.v2f16(<2 x half> %swapped, <2 x half> <half 1.0, half 2.0>)
  ret <2 x half> %r
}

define i32 @rows(i32 %a) {
  %b = add i32 %a, 3
  %r = call i32 @llvm.amdgcn.update.dpp.i32(i32 %a, i32 %b, i32 304, i32 15, i32 15, i1 false)
  ret i32 %r
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!2 = !DIFile(filename: "sum.c", directory: "")
!3 = distinct !DISubprogram(name: "sum", unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 1, scope: !3)
"#;

fn mutants_of(module: &Module, is_retargeted: bool, seed: u64) -> Mutants {
    let (machine, flags) = (Target::GFX90A.into(), &Flags::default());
    Mutants::of(
        &Host { module, machine, flags, is_retargeted, donor: module },
        &Config::default(),
        [seed, !seed],
    )
}

fn mutants(is_retargeted: bool, seed: u64) -> Mutants {
    mutants_of(&wavecheck_ir::parse(HOST).unwrap(), is_retargeted, seed)
}

#[test]
fn every_kind_of_change_occurs_and_next_to_none_fails() {
    let members = Vec::from_iter((0..100).flat_map(|seed| mutants(false, seed).members));
    let occurs = |feature: &&Feature| members.iter().any(|member| member.features.contains(**feature));
    assert_eq!(
        Vec::from_iter(Feature::ALL.iter().filter(|it| it.is_mutation() && !occurs(it))),
        [&Feature::Pin; 0]
    );
    assert!(members.len() > 850, "{} of 900", members.len());
}

#[test]
fn llvm_accepts_mutants_of_tests_and_of_generated_cases() {
    let config = Config::default();
    let generated =
        cases(40, &config).map(|(seed, case)| mutants_of(&crate::parse(seed, &case), false, seed));
    for mutants in
        (0..40).map(|seed| mutants(false, seed)).chain(generated).filter(|_| has_tools(&["opt-22"]))
    {
        let text = mutants.module.to_string();
        assert_eq!(pipe("opt-22", &["-passes=verify", "-disable-output"], &text).err(), None, "{text}");
    }
}

#[test]
fn the_same_seed_gives_the_same_mutants() {
    let text = |seed| mutants(false, seed).module.to_string();
    assert_eq!(text(5), text(5));
    assert_ne!(text(5), text(6));
}

#[test]
fn a_targets_own_intrinsic_keeps_its_immediates_and_its_target() {
    for seed in 0..50 {
        let text = mutants(false, seed).module.to_string();
        let calls =
            Vec::from_iter(text.lines().filter(|line| line.contains("call i32 @llvm.amdgcn.update.dpp")));
        assert!(
            !calls.is_empty() && calls.iter().all(|it| it.contains("i32 304, i32 15, i32 15, i1 false")),
            "{text}"
        );
        assert!(mutants(true, seed).members.iter().all(|member| member.parent != "rows"));
    }
}

#[test]
fn a_module_keeps_only_what_its_mutants_need() {
    let mut mutants = mutants(false, 1);
    let text = mutants.module.to_string();
    assert!(
        text.contains("@tile") && !["@unused", "@sum(", "!DI"].iter().any(|it| text.contains(it)),
        "{text}"
    );
    mutants.retain(|member| member.parent == "clamp");
    assert!(!mutants.module.to_string().contains("@tile") && !mutants.members.is_empty());
}
