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
pub use llvm::{Llvm, bitcode_as_text, decoder, is_bitcode, serve_if_worker};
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

impl OpenError {
    /// Whether the compiler itself is missing or broken, as in a build that failed. A bare name that is
    /// not on `PATH` is more likely mistyped.
    pub fn is_failure_to_start(&self) -> bool {
        matches!(self, Self::CannotRun { program, error } if program.contains('/') || error.kind() != io::ErrorKind::NotFound)
    }
}

/// Opens the compiler that `--compiler` names: `embedded`, `llvm`, the path of a libLLVM, or else an `llc` or
/// `clang` command line.
pub fn open(name: &str, limits: Limits) -> Result<Box<dyn Compiler>, OpenError> {
    Ok(match name {
        "embedded" => Box::new(Embedded::default()),
        "llvm" => Box::new(Llvm::library(limits)?),
        _ if is_library(name) => Box::new(Llvm::library_at(name, limits)?),
        _ => match name.strip_prefix(Embedded::FAULT_PREFIX) {
            Some(fault) => Box::new(Embedded::with_fault(fault.parse()?)),
            None => Box::new(Llvm::command(name, limits)?),
        },
    })
}

/// Whether a name is like `lib/libLLVM.so.23.1`, `libLLVM-19.so` or `libLLVM.dylib`.
fn is_library(name: &str) -> bool {
    let file = name.rsplit('/').next().unwrap_or(name);
    let is_one_path = !name.contains(' ') || std::path::Path::new(name).is_file();
    is_one_path && file.starts_with("libLLVM") && (file.contains(".so") || file.ends_with(".dylib"))
}
