//! The kinds of finding.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The kinds of finding, the most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Crash,
    Hang,
    Rejected,
    InvalidCode,
    WrongCode,
    Resource,
    Sync,
    Liveness,
    Pin,
}

const NAMES: [(Kind, &str); 9] = [
    (Kind::Crash, "crash"),
    (Kind::Hang, "hang"),
    (Kind::Rejected, "rejected"),
    (Kind::InvalidCode, "invalid-code"),
    (Kind::WrongCode, "wrong-code"),
    (Kind::Resource, "resource"),
    (Kind::Sync, "sync"),
    (Kind::Liveness, "liveness"),
    (Kind::Pin, "pin"),
];

impl Kind {
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub fn named(name: &str) -> Option<Self> {
        NAMES.iter().find(|(_, other)| *other == name).map(|&(kind, _)| kind)
    }

    /// Whether any valid IR can show it. The others need a program without undefined behaviour.
    pub fn needs_only_valid_ir(self) -> bool {
        self <= Self::InvalidCode
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
