//! The minimizer.
//!
//! It edits the program, not the bytes that generated it. [`shrink`] takes any test, and [`reduce`]
//! keeps a finding. Both are deterministic, whatever the number of jobs.
//!
//! Internal to wavecheck: this API may change in any release.

mod control;
mod edits;
mod finding;
mod goal;
pub mod instructions;
mod optimized;
mod search;
mod sweep;

pub use control::{Control, Progress, WORK_PER_CALL};
pub use finding::{Reproducer, reduce};
pub use search::{instruction_count, shrink};
