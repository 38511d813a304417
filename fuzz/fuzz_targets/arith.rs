//! The embedded back end, on cases of the `arith` profile.
#![no_main]

use wavecheck_compilers::Embedded;
use wavecheck_fuzz::Case;
use wavecheck_generate::Profile;

wavecheck_fuzz::case_target!(|case: Case<{ Profile::Arith as usize }>| case.check(&Embedded::default()));
