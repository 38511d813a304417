//! Float formats, matrix layouts, matrix products and tensor copies, shared by the interpreter and the emulator.
//!
//! An error here would cancel out between the two, so the tests hold this crate to outside
//! references: LLVM's APFloat, AMD's layout tables and results captured on hardware.
//!
//! Internal to wavecheck: this API may change in any release.

mod accumulate;
mod exact;
mod format;
mod layout;
mod pi;
mod product;
mod real;
pub mod simd;
pub mod tensor;

pub use accumulate::dot2;
pub use exact::{ExactInputs, Mask};
pub use format::{Format, Overflow, Rounding};
pub use layout::{Layout, Place};
pub use pi::places_of_two_over_pi;
pub use product::{Caveat, Deviation, Product, ProductMode, Refusal, Register};
pub use real::Real;
