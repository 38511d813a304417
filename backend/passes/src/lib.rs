//! Passes on LLVM IR that need no back end: reading register budgets, lowering pins for an LLVM that lacks
//! them, and respelling IR for an older one. The embedded back end and the drivers of LLVM both use them.
//!
//! Internal to wavecheck: this API may change in any release.

mod calls;
pub mod pins;
mod pins_to_asm;
mod request;
mod respell;

pub use calls::Calls;
pub use pins::drop_pins;
pub use pins_to_asm::pins_to_asm;
pub use request::request;
pub use respell::respelled;
