//! The compilers under test. Each takes LLVM IR text and gives AMDGPU assembly text.

mod embedded;
mod llvm;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use wavecheck_codegen::passes;
use wavecheck_ir::Module;
use wavecheck_isa::{Machine, Target};

pub use embedded::Embedded;
pub(crate) use llvm::llc_arguments;
pub use llvm::{Llvm, serve_if_worker};

use crate::header::Flags;
use crate::process::Limits;

/// A compiler under test. Threads share one.
pub trait Compiler: Send + Sync {
    /// The name that findings carry, as `--compiler` spells it.
    fn name(&self) -> &str;

    fn compile(&self, job: &Job) -> Result<Compiled, Failure>;

    /// Assembly for those of the jobs that it can compile more cheaply together than one by one. That
    /// assembles, but anything else wrong with it has to be confirmed by [`Self::compile`].
    fn compile_together(&self, jobs: &[Job]) -> Vec<Option<String>> {
        vec![None; jobs.len()]
    }

    /// The version of LLVM, such as `22.1.8`, or of the compiler itself.
    fn version(&self) -> &str {
        "unknown"
    }

    /// The major version, if this is an LLVM. Its register budgets depend on it.
    fn llvm_major(&self) -> Option<u32> {
        None
    }

    /// Whether it promises that a kernel's SGPR count covers all that hardware initialises.
    fn counts_every_input(&self) -> bool {
        false
    }

    fn has_target(&self, _: Target) -> bool {
        true
    }

    /// The target that the compiler's own command line names.
    fn fixed_target(&self) -> Option<Target> {
        None
    }

    /// The program whose name has `name` where this one's has `llc`, if this is an `llc` command.
    fn sibling_tool(&self, _name: &str) -> Option<PathBuf> {
        None
    }

    /// The `llc` command line that does what [`Self::compile`] does, if there is one.
    fn llc_command(&self, _: &Job) -> Option<LlcCommand> {
        None
    }
}

/// One program to compile, and how.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub text: &'a str,
    /// The same program, if we could parse it.
    pub module: Option<&'a Module>,
    pub machine: Machine,
    pub triple: &'a str,
    pub flags: &'a Flags,
    /// IR passes that the user asked for. They replace those in `flags`, which a compiler may skip.
    pub passes: Option<&'a str>,
    /// Further LLVM options, with which triage switches parts of the compiler off.
    pub options: &'a [String],
    /// Whether to check that the output assembles, where the compiler can.
    pub assemble: bool,
    /// A shorter limit than the compiler's own.
    pub max_time: Option<Duration>,
}

impl Job<'_> {
    /// The IR, with each pin replaced by its operand.
    pub fn without_pins(&self) -> String {
        self.with_pins_lowered(passes::drop_pins)
    }

    fn has_pins(&self) -> bool {
        self.text.contains("@llvm.amdgcn.pin.")
    }

    fn with_pins_lowered(&self, lower: impl FnOnce(&mut Module)) -> String {
        let Some(mut module) = self.module.filter(|_| self.has_pins()).cloned() else {
            return self.text.into();
        };
        lower(&mut module);
        module.to_string()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Compiled {
    pub assembly: String,
    /// What the compiler printed besides.
    pub log: String,
}

/// How to compile a job with LLVM's own tools.
#[derive(Clone, Debug)]
pub struct LlcCommand {
    /// The IR to give them, with pins lowered if they need that.
    pub input: String,
    /// The arguments of `opt`, if it runs first.
    pub opt: Option<Vec<String>>,
    pub llc: Vec<String>,
}

/// Why a compiler gave no assembly, or none that assembles.
#[derive(Clone, Debug)]
pub enum Failure {
    Crashed {
        message: String,
        log: String,
    },
    Hung(Duration),
    /// It declined the program with a diagnostic.
    Refused {
        message: String,
        log: String,
    },
    /// Its machine verifier or its assembler refused its own code.
    InvalidCode {
        message: String,
        log: String,
        assembly: Option<String>,
    },
    /// It does not read this syntax.
    Unreadable(String),
    /// It lacks a target, an intrinsic, a pass or another feature, or the program misuses one.
    Unsupported(String),
    /// It could not be run at all.
    Unavailable(String),
}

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

/// Runs a compiler that lives in this process, and takes its panic for a crash.
pub fn catch_crash<T>(compile: impl FnOnce() -> T) -> Result<T, Failure> {
    crate::panics::catch(compile).map_err(|message| Failure::Crashed { log: message.clone(), message })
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
