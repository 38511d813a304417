//! What the cargo-fuzz targets share.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{env, fmt};

use arbitrary::{Arbitrary, Unstructured};
use wavecheck_campaign::Effort;
use wavecheck_campaign::property;
use wavecheck_case::{Compiler, Subject};
use wavecheck_generate::{Config, Profile};

/// The profile number that lets each case draw its own mix.
pub const MIXED: usize = Profile::ALL.len();
/// The same, with what only LLVM compiles.
pub const FOR_LLVM: usize = MIXED + 1;

/// The case that a fuzzer's input describes. `cargo fuzz fmt` prints it as a `.ll` file.
pub struct Case<const PROFILE: usize>(Subject);

impl<const PROFILE: usize> Case<PROFILE> {
    /// # Panics
    /// On a finding, with the case as a `.ll` file.
    pub fn check(&self, compiler: &dyn Compiler) {
        property::check(&self.0, compiler).expect("the compiler passes every oracle");
    }

    pub fn subject(&self) -> &Subject {
        &self.0
    }
}

impl<'a, const PROFILE: usize> Arbitrary<'a> for Case<PROFILE> {
    fn arbitrary(bytes: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        let profiles = Profile::ALL.get(PROFILE).copied().into_iter().collect();
        Ok(Self(property::subject(
            bytes.bytes(bytes.len())?,
            &Config { profiles, is_for_llvm: PROFILE == FOR_LLVM, ..Config::default() },
            Effort::Quick,
        )))
    }
}

impl<const PROFILE: usize> fmt::Debug for Case<PROFILE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

/// Defines a target that takes cases, with the generators' own mutations. With those, libFuzzer also
/// stops holding inputs to a few bytes at first, which would make every case an empty kernel.
#[macro_export]
macro_rules! case_target {
    (|$case:ident: $ty:ty| $body:expr) => {
        libfuzzer_sys::fuzz_target!(init: $crate::start(), |$case: $ty| $body);

        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            let bytes = wavecheck_generate::mutate(&data[..size], seed.into());
            let size = bytes.len().min(max_size);
            data[..size].copy_from_slice(&bytes[..size]);
            size
        });
    };
}

/// Starts the process again with `-entropic=0`, unless its arguments settle that. libFuzzer's
/// default schedule is quadratic in the features of a run, and a case has over 100,000.
pub fn start() {
    wavecheck_compilers::serve_if_worker();
    if !env::args_os().any(|argument| argument.as_encoded_bytes().starts_with(b"-entropic=")) {
        let own = env::current_exe().expect("a process knows its executable");
        let error = Command::new(own).arg("-entropic=0").args(env::args_os().skip(1)).exec();
        panic!("cannot start again: {error}");
    }
}
