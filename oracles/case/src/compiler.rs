//! What a compiler under test is given, and what it gives back.

use std::path::PathBuf;
use std::time::Duration;

use wavecheck_findings::{LlcCommand, Rule};
use wavecheck_ir::Module;
use wavecheck_isa::{Machine, Target};

use crate::header::Flags;

/// Starts each line in which LLVM says that `-opt-bisect-limit` runs or skips a pass.
pub const BISECT_LINE: &str = "BISECT: ";
/// The comment with which LLVM starts each function's assembly, before its name.
pub const FUNCTION_START: &str = "; -- Begin function ";

/// A compiler under test. Threads share one.
pub trait Compiler: Send + Sync {
    /// The name that findings carry, as `--compiler` spells it.
    fn name(&self) -> &str;

    fn compile(&self, job: &Job) -> Result<Compiled, Failure>;

    /// The code object that it writes for the job, as a listing, unless it writes none.
    /// [`Failure::Unavailable`] says that the object cannot be read here.
    fn object(&self, _: &Job) -> Result<Option<String>, Failure> {
        Ok(None)
    }

    /// The IR that the job's passes leave, if it can run them.
    fn optimized(&self, _: &Job) -> Option<String> {
        None
    }

    /// Assembly for those of the jobs that it can compile more cheaply together than one by one. That
    /// assembles, if the jobs ask, but anything else wrong with it has to be confirmed by [`Self::compile`].
    fn compile_together(&self, jobs: &[Job]) -> Vec<Option<String>> {
        vec![None; jobs.len()]
    }

    /// The first of the jobs that it fails on, if it can tell that more cheaply than by compiling each. The answer has
    /// to be confirmed by [`Self::compile`].
    fn first_failure(&self, _: &[Job]) -> FirstFailure {
        FirstFailure::Unknown
    }

    /// The same compiler in a form that stays loaded between calls, which may be itself. What that does has to be confirmed by this one.
    fn warm(&self) -> Option<&dyn Compiler> {
        None
    }

    /// The version of LLVM, such as `22.1.8`, or of the compiler itself.
    fn version(&self) -> &str {
        "unknown"
    }

    /// What tells this build from others of the same version, wherever it lies.
    fn build(&self) -> &str {
        self.name()
    }

    /// The name, with paths that hold from any folder.
    fn absolute_name(&self) -> String {
        self.name().into()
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

    /// The arguments on the compiler's own command line.
    fn arguments(&self) -> &[String] {
        &[]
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

impl std::fmt::Debug for dyn Compiler {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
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
        self.with_pins_lowered(wavecheck_passes::drop_pins)
    }

    pub fn has_pins(&self) -> bool {
        self.text.contains("@llvm.amdgcn.pin.")
    }

    pub fn with_pins_lowered(&self, lower: impl FnOnce(&mut Module)) -> String {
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

/// The arguments with which `llc` compiles a program as these flags say.
pub fn llc_arguments(machine: Machine, triple: &str, flags: &Flags) -> Vec<String> {
    let mut arguments = vec![format!("-mtriple={triple}"), format!("-mcpu={}", machine.target.name())];
    let features = flags.feature_list(machine);
    arguments.extend((!features.is_empty()).then(|| format!("-mattr={features}")));
    arguments.extend(flags.opt_level.map(|level| format!("-O{level}")));
    arguments.extend(flags.switches());
    arguments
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
        rule: Rule,
        message: String,
        log: String,
        assembly: Option<String>,
    },
    /// It does not read this syntax.
    Unreadable(String),
    /// It lacks a target, an intrinsic, a pass or another feature, or the program misuses one.
    Unsupported(String),
    /// Its command line cannot give assembly, whatever the program.
    Unavailable(String),
    /// It could not be run at all.
    CannotStart(String),
}

pub enum FirstFailure {
    Unknown,
    AllCompile,
    /// With the position of the job.
    At(usize, Failure),
}

/// Runs a compiler that lives in this process, and takes its panic for a crash.
pub fn catch_crash<T>(compile: impl FnOnce() -> T) -> Result<T, Failure> {
    crate::panics::catch(compile).map_err(|message| Failure::Crashed { log: message.clone(), message })
}
