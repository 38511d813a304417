//! The minimizer.
//!
//! It edits the program, not the bytes that generated it. [`shrink`] takes any test, and [`reduce`]
//! keeps a finding. Both are deterministic, whatever the number of jobs.
//!
//! Internal to wavecheck: this API may change in any release.

mod edits;
mod finding;
mod search;
mod sweep;

pub use finding::{Reproducer, reduce};
pub use search::{Control, Depth, Progress, instruction_count, shrink};
