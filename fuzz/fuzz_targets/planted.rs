//! The oracles, on wrong code: whatever a planted fault does to a case, they reach a verdict.
//! libFuzzer aborts on any panic, even one that the judge would catch.
#![no_main]

use wavecheck_codegen::faults::Fault;
use wavecheck_compilers::Embedded;
use wavecheck_fuzz::{Case, MIXED};
use wavecheck_judge::Judge;

wavecheck_fuzz::case_target!(|case: Case<MIXED>| {
    let faults = Vec::from_iter(Fault::all());
    let fault = faults[case.subject().header.seed as usize % faults.len()];
    let judge = Judge::new(case.subject()).expect("a case can be launched");
    judge.judge(&Embedded::with_fault(fault)).expect("there is a verdict");
});
