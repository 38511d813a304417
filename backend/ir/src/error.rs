//! Why a module was refused.

/// A fault in IR text, or in a module built from it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{line}:{column}: {message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// Counted from 1. It is 0 for something that a pass made without a source line.
    pub line: u32,
    /// Counted from 1, in characters. Validation knows only lines, and gives 1.
    pub column: u32,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// LLVM would refuse it too.
    Malformed,
    /// It may be valid IR, but uses something that no GPU kernel needs, such as `invoke`.
    Unsupported,
    /// It is past one of the stated limits.
    TooLarge,
}
