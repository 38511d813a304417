//! The embedded back end, on cases that mix all profiles.
#![no_main]

use wavecheck_compilers::Embedded;
use wavecheck_fuzz::{Case, MIXED};

wavecheck_fuzz::case_target!(|case: Case<MIXED>| case.check(&Embedded::default()));
