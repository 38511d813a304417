//! The IR parser and validator never panic, and what they accept prints as text that reads back.
#![no_main]

use wavecheck_ir::{parse, validate};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some(module) = parse(text).ok().filter(|module| validate(module).is_ok()) {
        let printed = module.to_string();
        assert_eq!(parse(&printed).expect("printed IR parses").to_string(), printed);
    }
});
