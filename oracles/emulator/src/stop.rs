//! Why a program cannot be loaded, or a run did not reach its end.

use std::fmt;

use wavecheck_findings::Rule;

/// Why a run ended early.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error(transparent)]
    Finding(Finding),
    /// The run reached something that the emulator cannot decide.
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error("line {line}: still running after {steps} instructions")]
    Exhausted { line: u32, steps: u64 },
    /// The launch does not suit the program.
    #[error("{0}")]
    BadLaunch(String),
}

/// Something that correct code never does.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message} (`{instruction}`, {thread})")]
pub struct Finding {
    pub rule: Rule,
    pub line: u32,
    pub instruction: String,
    pub thread: Thread,
    pub message: String,
}

/// A wave, or one of its lanes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Thread {
    pub workgroup: [u32; 3],
    /// The wave's number within its workgroup.
    pub wave: u32,
    pub lane: Option<u32>,
}

impl fmt::Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.workgroup;
        write!(f, "workgroup {x},{y},{z}, wave {}", self.wave)?;
        self.lane.map_or(Ok(()), |lane| write!(f, ", lane {lane}"))
    }
}

/// Everything in a program that the emulator does not implement, each thing once.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Unsupported {
    pub causes: Vec<Cause>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Cause {
    pub line: u32,
    pub message: String,
}

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let causes: Vec<_> = self.causes.iter().map(Cause::to_string).collect();
        f.write_str(&causes.join("; "))
    }
}

/// What an instruction can run into, before the scheduler adds where that happened.
#[derive(Debug)]
pub(crate) struct Fault {
    /// `None` if the emulator cannot decide what happens.
    pub rule: Option<Rule>,
    pub lane: Option<u32>,
    pub message: String,
}

pub(crate) type Try<T = ()> = Result<T, Box<Fault>>;

impl Fault {
    #[cold]
    pub fn breaking(rule: Rule, message: impl fmt::Display) -> Box<Self> {
        Box::new(Self { rule: Some(rule), lane: None, message: message.to_string() })
    }

    #[cold]
    pub fn unsupported(message: impl fmt::Display) -> Box<Self> {
        Box::new(Self { rule: None, lane: None, message: message.to_string() })
    }

    #[cold]
    pub fn in_lane(mut self: Box<Self>, lane: usize) -> Box<Self> {
        self.lane = Some(lane as u32);
        self
    }
}
