//! The emulator that runs AMDGPU assembly.
//!
//! [`Program::load`] decodes each instruction once (`ops`), looking up its meaning (`integer`,
//! `float`, `matrix`). A run sets up waves as the hardware (`abi`) or a caller (`call`) would, and gives them turns
//! (`schedule`). Every value carries which of its bits are defined (`word`, `vreg`), and every access
//! to a register (`wave`) or to memory (`memory`) is checked.
//!
//! Internal to wavecheck: this API may change in any release.

mod abi;
mod alu;
mod call;
mod cluster;
mod code;
mod convention;
mod decisions;
mod explain;
mod float;
mod history;
pub mod inline;
mod integer;
mod matrix;
mod memory;
mod mode;
mod ops;
mod program;
mod schedule;
mod stop;
mod trace;
mod vreg;
mod wave;
mod word;

pub use convention::{Convention, Extension, Home, Piece, Returned, Role, StackSource};
pub use decisions::{Decisions, Wish};
pub use explain::{Explanation, Step};
pub use program::{Options, Program};
pub use stop::{Cause, Finding, Stop, Thread, Unsupported};
