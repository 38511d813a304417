//! Stores findings, and renders them for people and for CI.
//!
//! A campaign's folder holds `runs/*.json`, one [`Run`] for each campaign, and `findings/*/`, one folder
//! for each reproducer. A [`Report`] groups those by cause, or by the [`Known`] fault that they match.
//!
//! Internal to wavecheck: this API may change in any release.

mod draft;
mod folder;
mod groups;
mod html;
mod junit;
mod known;
mod merge;
mod report;
mod run;
mod store;

pub use folder::{Fingerprint, Folder, Record, Source, digest};
pub use known::{Entry, Known, KnownError, Sighting};
pub use merge::Contents;
pub use report::Report;
pub use run::{
    Basis, Compared, Deferred, Hits, Inconclusive, Length, Mutants, Origin, Plan, Run, Shard, Signature,
    Tally,
};
pub use store::{Store, StoreError};

/// The version of `finding.json`, of a run's file and of `--json` output.
pub const FORMAT: u32 = 1;
