//! The drivers of the compilers under test. Each takes LLVM IR text and gives AMDGPU assembly text.
//!
//! Internal to wavecheck: this API may change in any release.

mod clock;
mod embedded;
mod llvm;
pub mod process;

use std::io;

use wavecheck_case::Compiler;

pub use embedded::Embedded;
pub use llvm::{Llvm, serve_if_worker};
use process::Limits;

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("no libLLVM: {0}")]
    NoLibrary(String),
    #[error("`{0}` is not a command line: it is empty, or has an unclosed quote")]
    BadCommand(String),
    #[error("cannot run the compiler `{program}`: {error}")]
    CannotRun { program: String, error: io::Error },
    #[error("the compiler refuses its arguments: {0}")]
    BadArgument(String),
    #[error(transparent)]
    UnknownTarget(#[from] wavecheck_isa::UnknownTarget),
    #[error(transparent)]
    UnknownFault(#[from] wavecheck_codegen::faults::UnknownFault),
}

/// Opens the compiler that `--compiler` names: `embedded`, `llvm`, or else an `llc` command line.
pub fn open(name: &str, limits: Limits) -> Result<Box<dyn Compiler>, OpenError> {
    Ok(match name {
        "embedded" => Box::new(Embedded::default()),
        "llvm" => Box::new(Llvm::library(limits)?),
        _ => match name.strip_prefix(Embedded::FAULT_PREFIX) {
            Some(fault) => Box::new(Embedded::with_fault(fault.parse()?)),
            None => Box::new(Llvm::command(name, limits)?),
        },
    })
}
