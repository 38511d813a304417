//! Fuzzing campaigns: generates cases, judges them on all cores, and files what they find.
//!
//! Workers take cases in any order, but results are filed in the cases' own order. So what a
//! campaign finds does not depend on the number of jobs, and it can resume from a single number.
//!
//! Internal to wavecheck: this API may change in any release.

mod backlog;
mod batch;
mod campaign;
mod cases;
mod cause;
mod collector;
mod corpus;
mod dispatch;
mod filing;
pub mod mutants;
pub mod planted;
pub mod property;
mod triage;
mod worker;

pub use batch::BATCH_SIZE;
pub use campaign::{Campaign, CampaignError, Event, plan_for, suited_config};
pub use cases::{Effort, subject_of};
pub use cause::fingerprint;
pub use collector::Collector;
pub use corpus::Corpus;
pub use triage::{Triage, unreduced_folder};
