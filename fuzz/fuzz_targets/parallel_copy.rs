//! The allocator's parallel copies: each resolved sequence moves every value and disturbs no other.
#![no_main]

libfuzzer_sys::fuzz_target!(
    |bytes: &[u8]| wavecheck_codegen::check_parallel_copy(bytes).expect("the copy is right")
);
