//! The compilers under test and the verdicts on them.
//!
//! A [`Subject`] is a program with its target and launches. A [`Judge`] gives it to a [`Compiler`],
//! runs every oracle on the result, and returns a [`Judgement`].
//!
//! Internal to wavecheck: this API may change in any release.

pub mod alone;
mod clock;
pub mod compiler;
mod constraints;
pub mod diff;
mod execution;
mod failure;
mod finding;
mod header;
mod judge;
mod launches;
mod panics;
pub mod process;
mod reference;
mod refusal;
mod subject;
mod target;
mod wording;

pub use compiler::Compiler;
pub use constraints::has_divergent_scalar_operand;
pub use finding::{Evidence, Finding, Judgement, Kind, Verdict, WrongOutput};
pub use header::{Flags, Header, PinLowering, Promise, leading_comments};
pub use judge::{Judge, JudgeError};
pub use launches::Trial;
pub use subject::{Effort, Overrides, Subject, SubjectError, default_max_steps, read_ir};
pub use target::wave_of_features;
pub use wording::normalise;
