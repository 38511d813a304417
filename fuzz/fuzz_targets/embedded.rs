//! The embedded back end, on cases that mix all profiles.
#![no_main]

use wavecheck_fuzz::{Case, MIXED};
use wavecheck_judge::compiler::Embedded;

libfuzzer_sys::fuzz_target!(|case: Case<MIXED>| case.check(&Embedded::default()));

wavecheck_fuzz::mutate_cases!();
