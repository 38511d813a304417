//! Why a run gives no result.

use std::fmt;

/// Something that happened at a line of the IR.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cause {
    /// Counted from 1; 0 if the IR was not read from text.
    pub line: u32,
    pub message: String,
}

/// Why the reference has no result for a launch.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The program is at fault.
    #[error("undefined behaviour: {0}")]
    Undefined(Cause),
    /// The interpreter is at fault. Each feature is named once, at its first use.
    #[error("the interpreter does not support {}", list(.0))]
    Unsupported(Vec<Cause>),
    /// The run passed a limit on steps or memory.
    #[error("the interpreter gave up: {0}")]
    Exhausted(Cause),
    /// The launch does not suit the module.
    #[error("{0}")]
    BadLaunch(String),
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.message),
            line => write!(f, "{} (IR line {line})", self.message),
        }
    }
}

fn list(causes: &[Cause]) -> String {
    causes.iter().map(Cause::to_string).collect::<Vec<_>>().join(", ")
}

/// A [`Stop`] that does not know its line yet.
#[derive(Debug)]
pub(crate) enum Fault {
    Undefined(String),
    Unsupported(String),
    Exhausted(String),
}

impl Fault {
    pub fn at(self, line: u32) -> Stop {
        match self {
            Self::Undefined(message) => Stop::Undefined(Cause { line, message }),
            Self::Unsupported(message) => Stop::Unsupported(vec![Cause { line, message }]),
            Self::Exhausted(message) => Stop::Exhausted(Cause { line, message }),
        }
    }
}

#[cold]
pub(crate) fn undefined<T>(message: impl fmt::Display) -> Result<T, Fault> {
    Err(Fault::Undefined(message.to_string()))
}
