//! The constraint parser never panics, and what it accepts prints as text that reads back.
#![no_main]

use wavecheck_ir::Constraints;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(constraints) = text.parse::<Constraints>() {
        assert_eq!(constraints.to_string().parse(), Ok(constraints));
    }
});
