//! The assembly parser never panics, nor does the verifier on what it accepts.
#![no_main]

use wavecheck_isa::{Target, parse};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let target = Target::ALL[text.len() % Target::ALL.len()];
    if let Ok(module) = parse(text, None).or_else(|_| parse(text, Some(target))) {
        wavecheck_judge::alone::verify("input", (text, &module));
    }
});
