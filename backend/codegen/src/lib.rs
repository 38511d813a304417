//! The embedded AMDGPU back end.
//!
//! Internal to wavecheck: this API may change in any release.

mod abi;
mod build;
mod checker;
mod error;
pub mod faults;
mod finish;
mod flow;
mod frame;
mod mir;
mod options;
pub mod passes;
mod pipeline;
mod regalloc;
mod select;

pub use error::{Error, ErrorKind};
pub use options::{Options, Output};
pub use pipeline::compile;
pub use regalloc::{PinFate, PinMode, PinReport, check_parallel_copy};
