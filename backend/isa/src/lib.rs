//! AMDGPU targets, opcodes and assembly text.
//!
//! Internal to wavecheck: this API may change in any release.

pub mod budget;
pub mod matrix;
mod reg;
mod target;

pub use reg::{Half, Reg, RegFile};
pub use target::{Agprs, Generation, Machine, Target, TargetFacts, TargetSet, UnknownTarget, Wave};
