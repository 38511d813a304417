//! Kernel launches, their inputs and their results.
//!
//! The interpreter and the emulator both take a [`Launch`], so that a kernel sees the same
//! addresses and hidden arguments in each. This crate knows neither IR nor assembly.
//!
//! Internal to wavecheck: this API may change in any release.

mod abi;
mod expect;
mod file;
mod inputs;
mod launch;
mod pins;
mod results;

pub use abi::{DISPATCH_ADDRESS, KERNARG_ADDRESS, PRIVATE_APERTURE, QUEUE_ADDRESS, SHARED_APERTURE};
pub use expect::{Deviation, ElementType, Expectation};
pub use file::{FILE_FORMAT, FileError, LaunchFile};
pub use inputs::{InputSet, Parameter};
pub use launch::{Arg, Launch, LaunchError, buffer_address, locate};
pub use pins::{Misplacement, PinTrace};
pub use results::{Expected, ExpectedBuffer, Mismatch, Observed, ObservedBuffer};
