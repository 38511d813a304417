//! Passes on LLVM IR that need no back end: reading register budgets, and lowering pins for an LLVM that
//! lacks them. The embedded back end and the drivers of LLVM both use them.
//!
//! Internal to wavecheck: this API may change in any release.

mod calls;
pub mod pins;
mod pins_to_asm;
mod request;

pub use calls::Calls;
pub use pins::drop_pins;
pub use pins_to_asm::pins_to_asm;
pub use request::request;
