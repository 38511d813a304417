//! What the cargo-fuzz targets share.

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};
use wavecheck_campaign::property;
use wavecheck_generate::{Config, Profile};
use wavecheck_judge::{Compiler, Effort, Subject};

/// The profile number that lets each case draw its own mix.
pub const MIXED: usize = Profile::ALL.len();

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
            &Config { profiles, ..Config::default() },
            Effort::Quick,
        )))
    }
}

impl<const PROFILE: usize> fmt::Debug for Case<PROFILE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.text)
    }
}

/// Gives a target the generators' own mutations. With those, libFuzzer also stops holding inputs
/// to a few bytes at first, which would make every case an empty kernel.
#[macro_export]
macro_rules! mutate_cases {
    () => {
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
            let bytes = wavecheck_generate::mutate(&data[..size], seed.into());
            let size = bytes.len().min(max_size);
            data[..size].copy_from_slice(&bytes[..size]);
            size
        });
    };
}
