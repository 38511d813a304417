//! The embedded AMDGPU back end.
//!
//! Internal to wavecheck: this API may change in any release.

mod checker;
mod error;
pub mod faults;
mod finish;
mod mir;
pub mod passes;
mod regalloc;

pub use error::{Error, ErrorKind};
