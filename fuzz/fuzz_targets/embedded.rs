//! The embedded back end, on cases that mix all profiles.
#![no_main]

use wavecheck_fuzz::{Case, MIXED};
use wavecheck_judge::compiler::Embedded;

wavecheck_fuzz::case_target!(|case: Case<MIXED>| case.check(&Embedded::default()));
