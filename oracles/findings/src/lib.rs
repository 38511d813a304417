//! What the oracles have to say, as typed values with stable ids.
//!
//! Internal to wavecheck: this API may change in any release.

mod kind;
mod rule;

pub use kind::Kind;
pub use rule::Rule;
