//! Why a module was not compiled.

use std::fmt;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// A refusal to compile, with the place in the IR that caused it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    /// What kind of refusal this is.
    pub kind: ErrorKind,
    /// The cause, in words that do not depend on where it occurred.
    pub message: String,
    /// The function being compiled, if the cause lies in one.
    pub function: Option<String>,
    /// The line of the IR, if the cause lies on one.
    pub line: Option<u32>,
}

/// The kinds of refusal, which a judge weighs differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The program uses a feature that this back end, or the target, lacks.
    Unsupported,
    /// An inline-asm constraint is misaligned, out of range or malformed.
    InvalidConstraint,
    /// The program needs more registers or memory than its budget allows.
    DoesNotFit,
    /// The back end caught a mistake of its own.
    Internal,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), function: None, line: None }
    }

    pub(crate) fn unsupported(feature: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, feature)
    }

    /// Names the function, unless one is named already.
    pub(crate) fn in_function(mut self, name: &str) -> Self {
        self.function.get_or_insert_with(|| name.to_owned());
        self
    }

    /// Names the line, unless one is named already. Line 0 means unknown.
    pub(crate) fn at_line(mut self, line: u32) -> Self {
        self.line = self.line.or((line != 0).then_some(line));
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(f, "line {line}: ")?;
        }
        if let Some(function) = &self.function {
            write!(f, "in @{function}: ")?;
        }
        let kind = match self.kind {
            ErrorKind::Unsupported => "unsupported",
            ErrorKind::InvalidConstraint => "invalid constraint",
            ErrorKind::DoesNotFit => "does not fit",
            ErrorKind::Internal => "internal error",
        };
        write!(f, "{kind}: {}", self.message)
    }
}
