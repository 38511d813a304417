//! Verdicts: one for each function, and one for the program.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Finding, Reason};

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

/// What the oracles made of one program on one compiler, in one configuration.
#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// At most one of each kind for a function, the most telling kind first.
    pub findings: Vec<Finding>,
    /// In the order of the file.
    pub functions: Vec<FunctionJudgement>,
    /// What keeps every function from being clean.
    pub reasons: Vec<Reason>,
    /// What is worth knowing and changes no verdict.
    pub remarks: Vec<String>,
    pub witnesses: BTreeSet<Witness>,
    pub assembly: Option<String>,
    /// What the compiler printed besides.
    pub log: String,
    /// The distinct mnemonics of the instructions that the emulator ran.
    pub mnemonics: Vec<&'static str>,
    /// The most instructions that the reference ran in one launch.
    pub reference_steps: u64,
    pub compile_time: Duration,
    /// If there is a baseline, `findings` has only what that gets right, and this has the rest.
    pub comparison: Option<Comparison>,
}

/// What showed a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Witness {
    /// The compiler failed by itself.
    Compiler,
    Emulator,
    Verifier,
}

impl Witness {
    pub fn name(self) -> &'static str {
        ["compiler", "emulator", "verifier"][self as usize]
    }
}

/// How a compiler stands to its baseline on one program.
#[derive(Clone, Debug, Default)]
pub struct Comparison {
    /// Whether their output differs, so that the program has reached the change.
    pub differs: bool,
    /// The compiler's findings in functions that the baseline gets wrong too.
    pub old: Vec<Finding>,
    /// The baseline's findings in functions that the compiler gets right.
    pub fixed: Vec<Finding>,
    pub baseline_assembly: Option<String>,
}

/// Why a baseline, or the list of known faults, decides a function's verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    SameCode,
    FailsOnBoth,
    Fixed,
    KnownFault,
}

/// How far one function was judged. Its findings are among the program's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FunctionJudgement {
    pub name: String,
    pub has_finding: bool,
    pub reasons: Vec<Reason>,
    /// The share, from 0 to 1, of what it stored or returned that was held to the reference.
    pub compared: f64,
    /// The IR lines of the stores that no input reached.
    pub unreached_stores: Vec<u32>,
    /// The function that ran it, if it was not called by itself.
    pub through: Option<String>,
    pub standing: Option<Standing>,
}

impl FunctionJudgement {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn add_reason(&mut self, reason: Reason) {
        if !self.reasons.contains(&reason) {
            self.reasons.push(reason);
        }
    }
}

impl Judgement {
    /// The judgement on a program of which nothing could be judged.
    pub fn inconclusive<'a>(functions: impl IntoIterator<Item = &'a str>, reason: Reason) -> Self {
        let functions = functions.into_iter().map(FunctionJudgement::new).collect();
        Self { functions, reasons: vec![reason], ..Self::default() }
    }

    pub fn verdict(&self) -> Verdict {
        match (self.findings.is_empty(), self.all_reasons().next()) {
            (false, _) => Verdict::Finding,
            (true, Some(_)) => Verdict::Inconclusive,
            (true, None) => Verdict::Clean,
        }
    }

    pub fn verdict_on(&self, function: &FunctionJudgement) -> Verdict {
        match (function.has_finding, self.reasons.is_empty() && function.reasons.is_empty()) {
            (true, _) => Verdict::Finding,
            (false, false) => Verdict::Inconclusive,
            (false, true) => Verdict::Clean,
        }
    }

    /// The program's reasons, and then each function's.
    pub fn all_reasons(&self) -> impl Iterator<Item = &Reason> {
        self.reasons.iter().chain(self.functions.iter().flat_map(|function| &function.reasons))
    }

    /// The first finding with this key. A bare kind matches every key of that kind.
    pub fn finding(&self, key: &str) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.has_key(key))
    }
}
