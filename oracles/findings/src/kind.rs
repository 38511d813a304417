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

impl Kind {
    pub fn name(self) -> &'static str {
        ["crash", "hang", "rejected", "invalid-code", "wrong-code", "resource", "sync", "liveness", "pin"]
            [self as usize]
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
