//! Generated cases from all profiles and targets.

use wavecheck_campaign::{Effort, subject_of};
use wavecheck_case::Promise;
use wavecheck_codegen::ErrorKind;
use wavecheck_generate::{Case, Config, Feature, from_seed};
use wavecheck_isa as isa;
use wavecheck_testkit::{cases, has_tools};

use crate::support::{assert_assembles, compile, judge, llvm};

fn all_cases() -> impl Iterator<Item = Case> {
    let config = Config::default();
    (0..).map(move |seed| from_seed(seed, &config))
}

fn fitting_cases() -> impl Iterator<Item = Case> {
    all_cases().filter(|case| case.promise() == Promise::Compiles)
}

#[test]
fn are_clean() {
    let count = cases(500) as usize;
    let undecided = all_cases()
        .take(count)
        .filter(|case| judge(&subject_of(case, Effort::Quick)).all_reasons().next().is_some())
        .count();
    assert!(undecided * 100 <= count, "{undecided} of {count} cases are inconclusive");
}

#[test]
fn assemble() {
    for case in fitting_cases().take(cases(60) as usize) {
        assert_assembles(&compile(&case.ir, case.machine).unwrap(), case.machine, case.triple);
    }
}

#[test]
fn that_are_invalid_get_a_diagnostic() {
    for case in all_cases().filter(|case| case.promise() == Promise::Invalid).take(10) {
        assert_eq!(
            compile(&case.ir, case.machine).unwrap_err().kind,
            ErrorKind::InvalidConstraint,
            "{}",
            case.ir
        );
    }
}

/// With `--nocapture`, this prints the ratios that the documentation gives.
#[test]
fn use_about_as_many_vgprs_as_llvm() {
    if !has_tools(&["llc-22"]) {
        return;
    }
    let measure = |assembly: &str| {
        let code = isa::parse(assembly, None).ok()?;
        let vgprs = code.kernels.first()?.metadata.as_ref()?.vgpr_count;
        Some([f64::from(vgprs.max(1)), code.insts.len() as f64])
    };
    let unpinned = fitting_cases()
        .filter(|case| !case.features.contains(Feature::Pin) && !case.features.contains(Feature::Shader));
    let logs = unpinned.filter_map(|case| {
        let theirs = measure(&llvm("llc-22", &["-O2"], case.machine, &case.ir).ok()?)?;
        let ours = measure(&compile(&case.ir, case.machine).unwrap()).unwrap();
        Some([0, 1].map(|index| (ours[index] / theirs[index]).ln()))
    });
    let logs: Vec<[f64; 2]> = logs.take(cases(40) as usize).collect();
    let [vgprs, insts] =
        [0, 1].map(|index| (logs.iter().map(|log| log[index]).sum::<f64>() / logs.len() as f64).exp());
    println!(
        "{} cases: {vgprs:.3} times the VGPRs of llc-22 -O2, and {insts:.3} times its instructions",
        logs.len()
    );
    assert!(vgprs <= 1.25, "{vgprs}");
}
