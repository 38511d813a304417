//! The verdicts on a compiler.
//!
//! A [`Judge`] gives a subject to a compiler, and judges each function of the result. It chooses launches
//! (`inputs`), has the interpreter say what they should give (`reference`) and how much of that can be
//! compared (`share`), runs the assembly (`execution`) and the verifier (`oracles`), and weighs a
//! compilation that failed (`failure`, `culprits`). It then sets aside what a baseline gets wrong too (`baseline`),
//! and holds the code object to the assembly (`shipped`).
//!
//! Internal to wavecheck: this API may change in any release.

pub mod alone;
mod baseline;
mod blame;
mod convention;
mod counterexample;
mod culprits;
pub mod diff;
mod execution;
mod failure;
mod float_options;
mod hardware;
mod inputs;
mod judge;
mod limitations;
mod maker;
mod oracles;
mod reference;
mod refusal;
mod replay;
mod reproduce;
mod share;
mod shipped;
mod stack_misuse;

pub use judge::{Judge, JudgeError};
pub use reproduce::Sought;
