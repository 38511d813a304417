//! Generators of test kernels.
//!
//! Internal to wavecheck: this API may change in any release.
//!
//! A case is valid LLVM IR that terminates and has no undefined behaviour, whatever its buffers
//! hold. Each pointer argument of its kernel is a separate buffer of 64 KiB.

mod buffers;
mod case;
mod config;
mod dice;
mod families;
mod feature;
mod generator;
mod kernel;
mod mutate;
mod plan;
mod pool;
mod registers;
mod text;

use arbitrary::Unstructured;

pub use case::{Case, Expectation, Flags, Passes};
pub use config::{Config, Profile, UnknownProfile};
pub use feature::{Feature, Features};
pub use mutate::{mutate, vary};

use dice::Dice;
use generator::STATEMENT_BYTES;
use plan::Plan;

/// How many of a seed's top bits have no say in the target and the flags.
const SIBLING_BITS: u32 = 4;

/// Generates the case that these bytes describe. Any bytes do, and running out ends the case.
pub fn generate(bytes: &mut Unstructured, config: &Config) -> Case {
    let plan = Plan::take(bytes, config);
    kernel::write(bytes, &plan)
}

/// Generates the case with this seed.
pub fn from_seed(seed: u64, config: &Config) -> Case {
    generate(&mut Unstructured::new(&seed_bytes(seed)), config)
}

/// The bytes that [`from_seed`] generates from, which also serve to start a fuzzer's corpus.
pub fn seed_bytes(seed: u64) -> Vec<u8> {
    let (mut bytes, eldest) = (random_bytes(seed), random_bytes(seed & (u64::MAX >> SIBLING_BITS)));
    for range in Plan::COMPILER_BYTES {
        bytes[range.clone()].copy_from_slice(&eldest[range]);
    }
    bytes
}

/// The seed of another case with the same target and flags. There are 16, and number 0 is `seed`.
pub fn sibling_seed(seed: u64, number: u8) -> u64 {
    seed ^ u64::from(number) << (u64::BITS - SIBLING_BITS)
}

fn random_bytes(seed: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let statements = random.u32(6..=22) as usize;
    let len = Plan::BYTES + Dice::BYTES + statements * STATEMENT_BYTES;
    (0..len).map(|_| random.u8(..)).collect()
}
