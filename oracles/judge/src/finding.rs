//! Findings and verdicts.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wavecheck_isa::Target;

use crate::wording::{normalise, symptom};

/// The longest that a key gets, in characters.
const MAX_KEY_LENGTH: usize = 160;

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

/// One thing that a compiler got wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    /// The kind and, for a crash or refusal, the normalised message. It survives reduction.
    pub key: String,
    pub compiler: String,
    pub mcpu: String,
    /// One line.
    pub message: String,
    #[serde(flatten)]
    pub evidence: Evidence,
}

/// What lets a reader confirm a finding.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// The lines of the assembly at fault, the one that showed it first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<u32>,
    /// Further lines of text: a backward trace, or what the compiler printed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    /// The index of the launch that showed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<WrongOutput>,
    /// What a compiler that hung was allowed.
    #[serde(skip)]
    pub time_limit: Option<Duration>,
}

/// The first dword that a kernel got wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrongOutput {
    /// The buffer's position among the arguments.
    pub arg: usize,
    pub offset: usize,
    pub expected: u32,
    pub actual: u32,
    /// The lane that stored it, unless none did.
    pub lane: Option<u32>,
}

impl Finding {
    /// The rule that an oracle saw broken, in words that survive reduction. A value that is stored
    /// wrong or undefined has none, since any miscompile can end that way.
    pub fn symptom(&self) -> Option<String> {
        self.evidence.output.is_none().then(|| symptom(&self.message))
    }
}

/// A finding before it is attributed to a compiler and target.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub kind: Kind,
    pub message: String,
    pub evidence: Evidence,
}

impl Fault {
    pub fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), evidence: Evidence::default() }
    }

    pub fn attributed(self, compiler: &str, target: Target) -> Finding {
        let (key, Self { kind, message, evidence }) = (self.key(), self);
        Finding { kind, key, compiler: compiler.into(), mcpu: target.name().into(), message, evidence }
    }

    fn key(&self) -> String {
        // Only what a compiler said of itself counts; an oracle's message is full of values.
        if !self.kind.needs_only_valid_ir() || self.kind == Kind::Hang || !self.evidence.lines.is_empty() {
            return self.kind.name().into();
        }
        let key = format!("{}: {}", self.kind, normalise(&self.message));
        key.chars().take(MAX_KEY_LENGTH).collect::<String>().trim_end().to_owned()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Clean,
    Inconclusive,
    Finding,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["clean", "inconclusive", "finding"][*self as usize])
    }
}

/// What the oracles made of one program on one compiler.
#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// At most one of each kind, the most telling first.
    pub findings: Vec<Finding>,
    /// Which of `compiler`, `emulator` and `verifier` found something.
    pub witnesses: Vec<&'static str>,
    /// Why some oracle could not decide.
    pub doubts: Vec<String>,
    /// What is worth knowing and changes no verdict.
    pub remarks: Vec<String>,
    pub assembly: Option<String>,
    /// The distinct mnemonics of the instructions that the emulator ran.
    pub mnemonics: Vec<&'static str>,
    /// The most instructions that the reference ran in one launch.
    pub reference_steps: u64,
    pub compile_time: Duration,
}

impl Judgement {
    /// Adds a fault, unless there is one of its kind already.
    pub(crate) fn add(&mut self, fault: Fault, compiler: &str, target: Target) {
        if let Err(position) = self.findings.binary_search_by_key(&fault.kind, |finding| finding.kind) {
            self.findings.insert(position, fault.attributed(compiler, target));
        }
    }

    pub(crate) fn doubt(&mut self, why: String) {
        if !self.doubts.contains(&why) {
            self.doubts.push(why);
        }
    }

    pub fn verdict(&self) -> Verdict {
        match (self.findings.is_empty(), self.doubts.is_empty()) {
            (false, _) => Verdict::Finding,
            (true, false) => Verdict::Inconclusive,
            (true, true) => Verdict::Clean,
        }
    }

    /// The finding with this key. A bare kind matches every key of that kind.
    pub fn finding(&self, key: &str) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.key == key || finding.kind.name() == key)
    }
}
