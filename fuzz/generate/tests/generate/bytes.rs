//! How bytes and the configuration map to cases.

use arbitrary::Unstructured;
use similar::{Algorithm, capture_diff_slices, get_diff_ratio};
use wavecheck_generate::{Case, Config, Feature, Profile, from_seed, generate, mutate, seed_bytes};
use wavecheck_isa::Target;

use crate::{cases, instructions, parse};

fn from_bytes(bytes: &[u8]) -> Case {
    generate(&mut Unstructured::new(bytes), &Config::default())
}

#[test]
fn a_seed_always_gives_the_case_of_its_bytes() {
    for seed in 0..50 {
        assert_eq!(from_seed(seed, &Config::default()), from_bytes(&seed_bytes(seed)));
    }
}

#[test]
fn bytes_may_run_out_anywhere() {
    for seed in 0..10 {
        let bytes = seed_bytes(seed);
        for len in 0..bytes.len() {
            parse(seed, &from_bytes(&bytes[..len]));
        }
    }
}

#[test]
fn long_and_repetitive_bytes_give_valid_cases_of_bounded_size() {
    for byte in (0..=u8::MAX).step_by(5) {
        let case = from_bytes(&[byte; 100_000]);
        parse(byte.into(), &case);
        assert!(instructions(&case).count() < 10_000, "byte {byte}");
    }
}

#[test]
fn changing_a_byte_of_a_statement_keeps_most_of_the_program() {
    // Values and blocks are numbered in order, so their numbers shift after any change.
    let shapes = |case: &Case| -> Vec<String> {
        instructions(case).map(|line| line.chars().filter(|c| !c.is_ascii_digit()).collect()).collect()
    };
    let similarity = |seed| {
        let mut bytes = seed_bytes(seed);
        let before = shapes(&from_bytes(&bytes));
        let position = bytes.len() - 1 - seed as usize % (bytes.len() / 2);
        bytes[position] ^= 0x55;
        let after = shapes(&from_bytes(&bytes));
        get_diff_ratio(&capture_diff_slices(Algorithm::Myers, &before, &after), before.len(), after.len())
    };
    let mean = (0..200).map(similarity).sum::<f32>() / 200.0;
    assert!((0.8..1.0).contains(&mean), "{mean}");
}

#[test]
fn mutation_gives_whole_cases_from_nothing_and_keeps_them_bounded() {
    let mut bytes = Vec::new();
    for seed in 0..300 {
        let mutated = mutate(&bytes, seed);
        assert!(mutated != bytes && mutated.len() < 400, "{seed}");
        bytes = mutated;
        parse(seed, &from_bytes(&bytes));
    }
    assert!(instructions(&from_bytes(&mutate(&[], 1))).count() > 30);
}

#[test]
fn every_feature_occurs() {
    let mut missing = Vec::from_iter(Feature::ALL.iter().copied().filter(|feature| !feature.is_mutation()));
    for seed in 0..5000 {
        let features = from_seed(seed, &Config { is_for_llvm: true, ..Config::default() }).features;
        missing.retain(|&feature| !features.contains(feature));
    }
    assert_eq!(missing, []);
}

#[test]
fn a_typical_case_has_one_or_two_hundred_instructions() {
    let mut sizes: Vec<_> =
        cases(500, &Config::default()).map(|(_, case)| instructions(&case).count()).collect();
    sizes.sort();
    assert!((100..=200).contains(&sizes[sizes.len() / 2]), "{sizes:?}");
}

#[test]
fn one_case_can_mix_asm_pins_loops_and_matrices() {
    use Feature::{DivergentLoop, Matrix, Pin, Probe, UniformLoop};
    let has_all = |case: Case| {
        [Probe, Pin, UniformLoop, DivergentLoop, Matrix].iter().all(|&f| case.features.contains(f))
    };
    assert!((0..2000).any(|seed| has_all(from_seed(seed, &Config::default()))));
}

#[test]
fn the_configuration_is_obeyed() {
    let config = Config {
        targets: vec![Target::GFX942],
        profiles: vec![Profile::Arith],
        llvm_major: 19,
        ..Config::default()
    };
    for seed in 0..300 {
        let case = from_seed(seed, &config);
        assert_eq!(case.machine.target, Target::GFX942);
        for absent in [" asm ", "mfma", "amdgcn.pin", "agpr-alloc", "strict.wwm"] {
            assert!(!case.ir.contains(absent), "seed {seed} has {absent}");
        }
    }
}

#[test]
fn profiles_parse_by_name() {
    for profile in Profile::ALL {
        assert_eq!(profile.name().parse::<Profile>().unwrap(), profile);
    }
    let message = "loops".parse::<Profile>().unwrap_err().to_string();
    assert!(message.contains("`loops`") && message.contains("cfg"), "{message}");
}
