//! Stores findings, and renders them for people and for CI.
//!
//! A campaign's folder holds `runs/*.json`, one [`Run`] for each set of options, and `findings/*/`,
//! one folder for each cause on each compiler.
//!
//! Internal to wavecheck: this API may change in any release.

mod draft;
mod folder;
mod html;
mod junit;
mod known;
mod report;
mod run;
mod store;

pub use folder::{Folder, Record, Source};
pub use known::{Known, NOT_REDUCED};
pub use report::Report;
pub use run::{Hits, Inconclusive, Length, Plan, Run, Shard, Signature, Tally};
pub use store::{Store, StoreError};

/// The version of `finding.json`, of a run's file, of a known-findings file and of `--json` output.
pub const FORMAT: u32 = 1;
