//! Kernel launches, their inputs and their results.
//!
//! The interpreter and the emulator both take a [`Launch`], so that a kernel sees the same
//! addresses and hidden arguments in each. This crate knows neither IR nor assembly.
//!
//! Internal to wavecheck: this API may change in any release.

mod abi;
mod bound;
mod builder;
mod expect;
mod file;
mod generated;
mod inputs;
mod launch;
mod npy;
mod pins;
mod results;
mod saved;
mod spec;

pub use abi::{
    DISPATCH_ADDRESS, KERNARG_ADDRESS, PRIVATE_APERTURE, QUEUE_ADDRESS, QUEUE_BYTES, SHARED_APERTURE,
};
pub use bound::Bound;
pub use expect::{Deviation, ElementType, Expectation};
pub use file::{FileError, LaunchFile};
pub use generated::{Element, Generated, Values};
pub use inputs::{InputSet, Parameter};
pub use launch::{
    Arg, Field, FieldValue, Launch, LaunchError, Origin, Region, Space, buffer_address, locate,
};
pub use pins::{Misplacement, PinTrace};
pub use results::{Expected, ExpectedBuffer, Mismatch, Observed, ObservedBuffer, StoredByte};
pub use saved::saved_buffers;
pub use spec::{ArgSpec, Contents, Dimensions, FieldSpec, LaunchSpec};
