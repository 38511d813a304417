//! LLVM's own parser and verifier accept the cases, and its `llc` their options.

use std::collections::BTreeSet;

use wavecheck_case::{Overrides, Subject};
use wavecheck_generate::Config;
use wavecheck_isa::Target;
use wavecheck_testkit::{has_tools, pipe};

use crate::cases;

fn verify_with(opt: &str, llvm_major: u32, lacks: &[Target]) {
    if !has_tools(&[opt]) {
        return;
    }
    let targets = Target::EXEMPLARS.into_iter().filter(|target| !lacks.contains(target)).collect();
    for (seed, case) in cases(100, &Config { targets, llvm_major, is_for_llvm: true, ..Config::default() }) {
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

#[test]
fn each_llvm_has_the_options_that_are_drawn_for_it() {
    for llvm_major in 19..=22 {
        let (llc, config) = (format!("llc-{llvm_major}"), Config { llvm_major, ..Config::default() });
        let options = cases(1000, &config).flat_map(|(_, case)| case.header.flags.options);
        for option in BTreeSet::from_iter(options).into_iter().filter(|_| has_tools(&[&llc])) {
            assert_eq!(pipe(&llc, &["-mtriple=amdgcn", "-mcpu=gfx942", &option], "").err(), None, "{llc}");
        }
    }
}

#[test]
fn a_feature_that_llvm_23_dropped_is_drawn_only_for_older_ones() {
    let is_drawn = |newest_llvm_major| {
        let config = Config { newest_llvm_major, targets: vec![Target::GFX942], ..Config::default() };
        cases(200, &config).any(|(_, case)| case.header.flags.features.iter().any(|it| it == "+tgsplit"))
    };
    assert_eq!([22, 23].map(is_drawn), [true, false]);
}

#[test]
fn a_cases_file_gives_back_its_flags() {
    for (seed, case) in cases(300, &Config::default()) {
        let text = Subject::with_header(&case.ir, case.header.clone(), case.machine, case.triple).text;
        let read = Subject::new(&text, &Overrides::default()).unwrap();
        assert_eq!((&read.header.flags, &read.left_out[..]), (&case.header.flags, &[][..]), "seed {seed}");
        assert_eq!(read.header.flags.not_modelled(), None, "seed {seed}");
    }
}
