//! Puts a compiler under wavecheck's generators and oracles, from a property test or a fuzz target.
//!
//! Any bytes describe one valid kernel. [`check`] compiles it and judges the assembly.
//!
//! ```
//! let compiler = wavecheck::Compiler::embedded().only_on(&["gfx90a", "gfx942"])?;
//! wavecheck::check(b"any bytes", &compiler)?;
//! # Ok::<(), wavecheck::Error>(())
//! ```

use std::fmt;
use std::sync::Arc;

use wavecheck_campaign::Effort;
use wavecheck_campaign::{property, suited_config};
use wavecheck_case::{Compiled, Failure, Job, Subject};
use wavecheck_compilers::process::Limits;
use wavecheck_compilers::{Embedded, Llvm};
use wavecheck_generate::Config;
use wavecheck_isa::Target;

/// Generates the kernel that `bytes` describe, compiles it, and runs every oracle on the result.
/// Some thousand random bytes make a kernel of the usual size, and fewer make a smaller one.
///
/// # Errors
/// On a finding. The error prints as a `.ll` file that `wavecheck check` and `wavecheck reduce` take.
pub fn check(bytes: &[u8], compiler: &Compiler) -> Result<Verdict, Error> {
    let subject = property::subject(bytes, &compiler.config, Effort::suiting(compiler.inner.as_ref()));
    let subject = Subject {
        compiler_options: compiler.inner.arguments().into(),
        baseline: compiler.baseline.clone(),
        ..subject
    };
    let reasons = property::check(&subject, compiler.inner.as_ref()).map_err(Error::new)?;
    let reasons = Vec::from_iter(reasons.into_iter().map(|reason| reason.message));
    Ok(if reasons.is_empty() { Verdict::Clean } else { Verdict::Inconclusive(reasons) })
}

/// The outcome of a case without a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    Clean,
    /// An oracle could not decide, or the compiler lacks something that the case uses. Each
    /// string is one reason, in words that may change.
    Inconclusive(Vec<String>),
}

/// A compiler under test.
pub struct Compiler {
    inner: Box<dyn wavecheck_case::Compiler>,
    baseline: Option<Arc<dyn wavecheck_case::Compiler>>,
    config: Config,
}

impl Compiler {
    /// wavecheck's own back end.
    pub fn embedded() -> Self {
        Self { inner: Box::new(Embedded::default()), baseline: None, config: Config::default() }
    }

    /// An `llc` command line, such as `llc-22 -O0`. It is tested on the targets that it has.
    ///
    /// # Errors
    /// If the command cannot be run, or has none of wavecheck's targets.
    pub fn llc(command_line: &str) -> Result<Self, Error> {
        let inner: Box<dyn wavecheck_case::Compiler> =
            Box::new(Llvm::command(command_line, Limits::default()).map_err(Error::new)?);
        let config = suited_config(&Config::default(), &[inner.as_ref()]).map_err(Error::new)?;
        Ok(Self { inner, baseline: None, config })
    }

    /// A function that gives AMDGPU assembly for a program, or a message if it refuses it. A panic
    /// counts as a crash.
    pub fn from_fn(compile: impl Fn(&Program) -> Result<String, String> + Send + Sync + 'static) -> Self {
        let config = Config { allows_shaders: false, ..Config::default() };
        Self { inner: Box::new(FnCompiler(compile)), baseline: None, config }
    }

    /// Counts a finding only if `baseline` is right about its function, so that only regressions fail.
    ///
    /// # Errors
    /// If the two have no target in common.
    pub fn against(mut self, baseline: Self) -> Result<Self, Error> {
        self.config.allows_shaders &= baseline.config.allows_shaders;
        self.config.is_for_llvm &= baseline.config.is_for_llvm;
        self.config.targets.retain(|target| baseline.config.targets.contains(target));
        let config = suited_config(&self.config, &[baseline.inner.as_ref()]).map_err(Error::new)?;
        Ok(Self { baseline: Some(baseline.inner.into()), config, ..self })
    }

    /// Limits the cases to these processors.
    ///
    /// # Errors
    /// If a name is unknown, or the compiler has none of them.
    pub fn only_on(mut self, mcpus: &[&str]) -> Result<Self, Error> {
        let wanted: Vec<Target> =
            mcpus.iter().map(|name| name.parse()).collect::<Result<_, _>>().map_err(Error::new)?;
        self.config.targets.retain(|target| wanted.contains(target));
        if self.config.targets.is_empty() {
            return Err(Error::new(format_args!("{} has none of the targets {mcpus:?}", self.inner.name())));
        }
        Ok(self)
    }
}

/// What a compiler made by [`Compiler::from_fn`] is given.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Program {
    /// A module of LLVM IR text for `amdgcn-amd-amdhsa`, without pins.
    pub ir: String,
    /// The processor, such as `gfx942`.
    pub mcpu: &'static str,
    /// 32 or 64.
    pub wave_size: u32,
}

struct FnCompiler<F>(F);

impl<F: Fn(&Program) -> Result<String, String> + Send + Sync> wavecheck_case::Compiler for FnCompiler<F> {
    fn name(&self) -> &str {
        "the compiler under test"
    }

    fn compile(&self, job: &Job) -> Result<Compiled, Failure> {
        let program = Program {
            ir: job.without_pins(),
            mcpu: job.machine.target.name(),
            wave_size: job.machine.lanes(),
        };
        let assembly = wavecheck_case::catch_crash(|| self.0(&program))?;
        let assembly = assembly.map_err(|message| Failure::Refused { log: message.clone(), message })?;
        Ok(Compiled { assembly, log: String::new() })
    }
}

/// A finding, or a compiler that cannot be tested.
pub struct Error(String);

impl Error {
    fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The same text on lines of its own, so that `unwrap` prints a usable file too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}
