//! Generators of test kernels.
//!
//! Internal to wavecheck: this API may change in any release.
//!
//! A case is valid LLVM IR that terminates and has no undefined behaviour, whatever its buffers
//! hold. Each pointer argument of its kernel is a separate buffer of 64 KiB. A [`Mutant`] of an existing function is
//! valid too, but promises no more.

mod buffers;
mod builder;
mod bytes;
mod config;
mod dice;
mod entry;
mod families;
mod feature;
mod flags;
mod generator;
mod mutation;
mod plan;
mod pool;
mod registers;

use arbitrary::Unstructured;
use wavecheck_case::{Header, Promise};
use wavecheck_isa::Machine;

pub use bytes::{mutate, vary};
pub use config::{Config, Profile, UnknownProfile};
pub use feature::{Feature, Features};
pub use mutation::{Host, Mutant, Mutants};

use dice::Dice;
use generator::STATEMENT_BYTES;
use plan::Plan;

/// How many of a seed's top bits have no say in the target and the flags.
const SIBLING_BITS: u32 = 4;

/// One test program with all that is needed to compile and run it.
#[derive(Clone, Debug, PartialEq)]
pub struct Case {
    /// A module of LLVM IR with one kernel or shader. It may hold pins, which stock LLVM needs lowered.
    pub ir: String,
    pub machine: Machine,
    pub triple: &'static str,
    /// Its flags, its launch and its promise, but no input sets.
    pub header: Header,
    pub features: Features,
}

impl Case {
    /// Whether a compiler may refuse it.
    pub fn promise(&self) -> Promise {
        self.header.promise.expect("a generated case makes a promise")
    }
}

/// Generates the case that these bytes describe. Any bytes do, and running out ends the case.
pub fn generate(bytes: &mut Unstructured, config: &Config) -> Case {
    let plan = Plan::take(bytes, config);
    entry::write(bytes, &plan)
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

/// The machine of the case with this seed.
pub fn machine_of(seed: u64, config: &Config) -> Machine {
    Plan::take(&mut Unstructured::new(&seed_bytes(seed)), config).machine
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
