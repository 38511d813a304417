//! The embedded back end, on cases of the `asm` profile.
#![no_main]

use wavecheck_compilers::Embedded;
use wavecheck_fuzz::Case;
use wavecheck_generate::Profile;

wavecheck_fuzz::case_target!(|case: Case<{ Profile::Asm as usize }>| case.check(&Embedded::default()));
