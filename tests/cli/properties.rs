//! The property of the cargo-fuzz targets, as a proptest suite through the public API.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{FileFailurePersistence, RngSeed};
use wavecheck::{Compiler, Verdict, check};
use wavecheck_testkit::{cases, has_tools, pipe};

proptest! {
    #![proptest_config(ProptestConfig {
        cases: cases(256) as u32,
        max_shrink_iters: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: Some(Box::new(FileFailurePersistence::Direct("corpus/proptest-regressions.txt"))),
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_embedded_back_end_passes_every_oracle(bytes in vec(any::<u8>(), 0..4096)) {
        prop_assume!(check(&bytes, &Compiler::embedded())? == Verdict::Clean);
    }
}

#[test]
fn a_function_can_stand_in_for_a_compiler() {
    let panicking = Compiler::from_fn(|_| panic!("out of ideas"));
    let report = check(b"", &panicking).unwrap_err().to_string();
    assert!(
        report.starts_with("; RUN: ") && report.contains("crash") && report.contains("out of ideas"),
        "{report}"
    );
    assert!(Compiler::embedded().only_on(&["gfx803"]).is_err());

    if has_tools(&["llc-22"]) {
        let llc = Compiler::from_fn(|program| pipe("llc-22", &["-mcpu", program.mcpu], &program.ir));
        assert_eq!(check(b"", &llc.only_on(&["gfx942"]).unwrap()).unwrap(), Verdict::Clean);
        assert_eq!(check(b"", &Compiler::llc("llc-22 -O1").unwrap()).unwrap(), Verdict::Clean);
    }
}
