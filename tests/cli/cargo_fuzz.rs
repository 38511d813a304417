//! The wrapper that keeps cargo fuzz's coverage to the code under test.

use std::process::Command;

use crate::support::Outcome;

#[test]
fn only_the_named_crates_get_coverage_and_assertions() {
    let flags = [
        "--cfg",
        "a b",
        "-Cpasses=sancov-module",
        "-Cllvm-args=-sanitizer-coverage-level=4",
        "-Cdebug-assertions",
    ];
    for (name, kept) in [("wavecheck_verifier", 5), ("wavecheck_emulator", 5), ("wavecheck_ir", 2), ("", 2)] {
        let mut wrapper =
            Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/rustc-with-coverage-of.sh"));
        wrapper.args(["printf", "%s\n"]).args(flags);
        wrapper.env("WAVECHECK_COVERED_CRATES", "emulator+verifier").env("CARGO_CRATE_NAME", name);
        assert_eq!(Vec::from_iter(Outcome::of(&mut wrapper).stdout.lines()), flags[..kept], "{name}");
    }
}
