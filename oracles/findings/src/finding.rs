//! Findings, and the evidence for them.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use wavecheck_launch::LaunchSpec;

use crate::key::normalise;
use crate::{Kind, Rule};

/// The longest that a key gets, in characters.
const MAX_KEY_LENGTH: usize = 160;

/// One thing that a compiler got wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    /// Folders that the first release wrote have none.
    #[serde(default)]
    pub rule: Option<Rule>,
    /// The function at fault, unless the compiler failed on the module as a whole.
    #[serde(default)]
    pub function: Option<String>,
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// The lines of the assembly at fault, the one that showed it first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lines: Vec<u32>,
    /// The same in a code object, each as a symbol and an offset: `gemm+0x1c`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<String>,
    /// Further lines of text: a backward trace, or what the compiler printed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    /// Which of the function's launches showed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launch: Option<ShownBy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<WrongOutput>,
    /// The first optional pass with which it appears, if that was looked for and there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    /// What a compiler that hung was allowed.
    #[serde(skip)]
    pub time_limit: Option<Duration>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ShownBy {
    /// The launch with this number, among those that the IR alone decides.
    Numbered(usize),
    /// A launch that was aimed at the compiled code.
    Steered(Box<LaunchSpec>),
}

/// The first dword that a kernel got wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrongOutput {
    /// The buffer's position among the arguments. Other memory is numbered after them.
    pub arg: usize,
    pub offset: usize,
    pub expected: u32,
    pub actual: u32,
    /// The lane that stored it, unless none did.
    pub lane: Option<u32>,
}

/// The launch that shows a finding, for a reader who has no emulator.
#[derive(Clone, Debug, Default)]
pub struct Counterexample {
    /// Its shape, and then each argument.
    pub launch: Vec<String>,
    /// The loads that the wrong value came from, with what they gave.
    pub loads: Vec<String>,
    pub stored: Option<WrongBytes>,
    /// The lanes that stored wrong values.
    pub lanes: Vec<u32>,
}

/// All the bytes around a wrong one that the same thread stored. One that is open or undefined has no value.
#[derive(Clone, Debug)]
pub struct WrongBytes {
    pub place: String,
    pub expected: Vec<Option<u8>>,
    pub actual: Vec<Option<u8>>,
}

/// How to compile a program with LLVM's own tools.
#[derive(Clone, Debug)]
pub struct LlcCommand {
    /// The IR to give them, with pins lowered if they need that.
    pub input: String,
    /// The arguments of `opt`, if it runs first.
    pub opt: Option<Vec<String>>,
    pub llc: Vec<String>,
}

impl Finding {
    /// A bare kind matches every key of that kind.
    pub fn has_key(&self, key: &str) -> bool {
        self.key == key || self.kind.name() == key
    }

    /// Whether its key holds what the compiler itself said.
    pub fn has_message_in_key(&self) -> bool {
        self.key != self.kind.name()
    }

    /// Whether LLVM's own tools fail, so that it takes no oracle to see the fault.
    pub fn is_compilers_failure(&self) -> bool {
        use Rule::{AssemblerRefusal, BrokenIr, Crash, Hang, MachineVerifier, Refusal};
        matches!(self.rule, Some(Crash | Hang | Refusal | AssemblerRefusal | MachineVerifier | BrokenIr))
    }

    /// The rule that an oracle saw broken. A value that is stored wrong or undefined has none, since any
    /// miscompile can end that way.
    pub fn symptom(&self) -> Option<Rule> {
        self.rule.filter(|_| self.evidence.output.is_none())
    }
}

/// A broken rule, before it is laid at the door of a compiler and a function.
#[derive(Clone, Debug)]
pub struct Breach {
    pub rule: Rule,
    pub message: String,
    pub evidence: Evidence,
}

impl Breach {
    pub fn new(rule: Rule, message: impl Into<String>) -> Self {
        Self { rule, message: message.into(), evidence: Evidence::default() }
    }

    pub fn at_line(rule: Rule, message: String, line: u32) -> Self {
        Self { rule, message, evidence: Evidence { lines: vec![line], ..Evidence::default() } }
    }

    pub fn attributed(self, compiler: &str, mcpu: &str, function: Option<&str>) -> Finding {
        let (key, Self { rule, message, evidence }) = (self.key(), self);
        let (compiler, mcpu, function) = (compiler.into(), mcpu.into(), function.map(Into::into));
        Finding { kind: rule.kind(), rule: Some(rule), function, key, compiler, mcpu, message, evidence }
    }

    pub fn key(&self) -> String {
        let kind = self.rule.kind();
        // Only what a compiler said of itself counts; an oracle's message is full of values.
        if !matches!(
            self.rule,
            Rule::Crash | Rule::Refusal | Rule::BrokenIr | Rule::MachineVerifier | Rule::AssemblerRefusal
        ) {
            return kind.name().into();
        }
        let key = format!("{kind}: {}", normalise(&self.message));
        key.chars().take(MAX_KEY_LENGTH).collect::<String>().trim_end().to_owned()
    }
}
