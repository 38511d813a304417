//! What the oracles have to say, as typed values with stable ids.
//!
//! A [`Finding`] names the [`Rule`] that was broken, and a [`Reason`] why a verdict is inconclusive. Both
//! carry a message, which is only ever printed.
//!
//! Internal to wavecheck: this API may change in any release.

mod finding;
mod judgement;
mod key;
mod kind;
mod reason;
mod rule;

pub use finding::{Breach, Counterexample, Evidence, Finding, LlcCommand, ShownBy, WrongBytes, WrongOutput};
pub use judgement::{Comparison, FunctionJudgement, Judgement, Standing, Verdict, Witness};
pub use kind::Kind;
pub use reason::{Reason, ReasonId};
pub use rule::Rule;
