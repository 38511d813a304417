//! LLVM's own parser and verifier accept the cases.

use wavecheck_generate::Config;
use wavecheck_isa::Target;
use wavecheck_testkit::{has_tools, pipe};

use crate::cases;

fn verify_with(opt: &str, llvm_major: u32, lacks: &[Target]) {
    if !has_tools(&[opt]) {
        return;
    }
    let targets = Target::EXEMPLARS.into_iter().filter(|target| !lacks.contains(target)).collect();
    for (seed, case) in cases(100, &Config { targets, llvm_major, ..Config::default() }) {
        match pipe(opt, &["-passes=verify", "-S"], &case.ir) {
            // LLVM gives attributes to every intrinsic that it knows, and takes any other for a function.
            Ok(ir) => {
                let is_unknown = |line: &&str| line.starts_with("declare") && !line.contains(") #");
                let unknown = ir.lines().filter(is_unknown).find(|line| !line.contains("llvm.amdgcn.pin."));
                assert_eq!(unknown, None, "seed {seed}");
            }
            Err(error) => panic!("seed {seed}: {error}\n{}", case.ir),
        }
    }
}

#[test]
fn llvm_19_accepts_cases() {
    verify_with("opt-19", 19, &[Target::GFX950, Target::GFX1250]);
}

#[test]
fn llvm_21_accepts_cases() {
    verify_with("opt-21", 21, &[]);
}

#[test]
fn llvm_22_accepts_cases() {
    verify_with("opt-22", 22, &[]);
}
