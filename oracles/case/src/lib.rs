//! A program under test, and what a compiler of it must do.
//!
//! A file gives a [`Subject`] for each of its configurations, from its `; RUN:` lines (`run_line`), its
//! `; wavecheck:` line (`header`) and the command line. A [`Compiler`] takes a subject's [`Job`].
//!
//! Internal to wavecheck: this API may change in any release.

mod comments;
mod compiler;
pub mod constraints;
mod header;
mod options;
pub mod panics;
mod placeholders;
mod run_line;
mod subject;
mod target;

pub use compiler::{
    BISECT_LINE, Compiled, Compiler, FUNCTION_START, Failure, FirstFailure, Job, catch_crash, llc_arguments,
};
pub use header::{
    DEFAULT_TRIPLE, Flags, Header, PinLowering, Promise, leading_comments, without_idle_comments,
};
pub use options::{LeftOut, option_parts, unmodelled_feature};
pub use run_line::{ExpectedFailure, tests_another_tool};
pub use subject::{
    Configuration, Overrides, Subject, SubjectError, default_max_steps, function_names, read_ir,
};
pub use target::{Os, feature_in, wave_of_features};
