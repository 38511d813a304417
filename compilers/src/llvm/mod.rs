//! Real LLVM as a compiler under test, whether a library, an `llc` command or a `clang`.

mod assembler;
mod build;
mod clang;
mod crash;
mod diagnosis;
mod ffi;
mod library;
mod llc;
mod merge;
mod reader;
mod together;
mod worker;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use wavecheck_case::{Compiled, Compiler, DEFAULT_TRIPLE, Failure, FirstFailure, Job, PinLowering};
use wavecheck_findings::LlcCommand;
use wavecheck_isa::budget::CURRENT_LLVM;
use wavecheck_isa::{Arch, Features, Target, TargetSet};
use wavecheck_object::Decoder;

pub use reader::{bitcode_as_text, decoder, is_bitcode};
pub use worker::serve_if_worker;

use crate::OpenError;
use crate::process::{Exit, Limits};
use diagnosis::{broken_ir, diagnose};

const PINNING_KERNEL: &str = "declare i32 @llvm.amdgcn.pin.vgpr.i32(i32, i32)
define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %x = load volatile i32, ptr addrspace(1) %p
  %y = call i32 @llvm.amdgcn.pin.vgpr.i32(i32 %x, i32 8)
  store i32 %y, ptr addrspace(1) %p
  ret void
}
";

pub struct Llvm {
    name: String,
    tool: Box<dyn Tool>,
    fixed_target: Option<Target>,
    targets: OnceLock<TargetSet>,
    knows_pins: OnceLock<bool>,
    build: OnceLock<String>,
    limits: Limits,
    linked: OnceLock<Option<Box<Llvm>>>,
}

/// A way to reach LLVM.
trait Tool: Send + Sync {
    fn version(&self) -> &str;
    /// The program or library, and then its arguments.
    fn words(&self) -> Vec<String>;

    fn own_arguments(&self) -> &[String] {
        &[]
    }
    fn sibling(&self, _name: &str) -> Option<PathBuf> {
        None
    }
    /// Whether it stays loaded between invocations.
    fn is_warm(&self) -> bool {
        false
    }
    /// Whether it can run [`Stage::Optimize`].
    fn can_optimize(&self) -> bool;
    fn invoke(&self, invocation: &Invocation) -> io::Result<Exit>;
    /// What decodes its objects.
    fn decoder(&self) -> Result<&dyn Decoder, String> {
        decoder()
    }
    /// The arguments with which `llc` does this invocation.
    fn llc_arguments(&self, invocation: &Invocation) -> Vec<String> {
        invocation.arguments()
    }
}

/// One run of `llc` or `opt`.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Invocation {
    stage: Stage,
    input: String,
    triple: String,
    cpu: String,
    features: String,
    opt_level: Option<u8>,
    /// Options that hold for a whole process.
    options: Vec<String>,
    max_time: Option<Duration>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Stage {
    /// Run these IR passes, and print IR.
    Optimize(String),
    /// Print assembly.
    Compile,
    /// Emit an object, only to see whether that works.
    Assemble,
    /// Write an object to this file.
    Object(PathBuf),
}

impl Invocation {
    fn new(stage: Stage, input: String, triple: &str, target: Target) -> Self {
        let (triple, cpu, features) = (triple.to_owned(), target.name().to_owned(), String::new());
        Self { stage, input, triple, cpu, features, opt_level: None, options: Vec::new(), max_time: None }
    }

    /// A stage on the job's target, without its options.
    fn of_job(stage: Stage, input: String, job: &Job) -> Self {
        let features = job.flags.feature_list(job.machine);
        Self { features, ..Self::new(stage, input, job.triple, job.machine.target) }
    }

    fn compilation(job: &Job, input: String) -> Self {
        let options = job.options.iter().cloned().chain(job.flags.switches()).collect();
        Self {
            options,
            opt_level: job.flags.opt_level,
            max_time: job.max_time,
            ..Self::of_job(Stage::Compile, input, job)
        }
    }

    fn within(&self, limits: Limits) -> Limits {
        Limits { cutoff: self.max_time, ..limits }
    }

    /// The value of `-o`.
    fn output(&self) -> &Path {
        if let Stage::Object(path) = &self.stage { path } else { Path::new("-") }
    }

    /// The input, with the features after each function's own. `llc` does this itself, while a target
    /// machine gives its features only to functions that have none.
    fn input_with_features(&self) -> String {
        const OPENING: &str = "\"target-features\"=\"";
        // An empty value may be left out.
        let input = self.input.replace("\"target-features\" ", "\"target-features\"=\"\" ");
        let mut pieces = input.split(OPENING);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |all, piece| {
            let (own, rest) = piece.split_at(piece.find('"').unwrap_or(0));
            let comma = if own.is_empty() || self.features.is_empty() { "" } else { "," };
            all + OPENING + own + comma + &self.features + rest
        })
    }

    /// The command-line arguments, but for input and output.
    fn arguments(&self) -> Vec<String> {
        let mut arguments = vec![format!("-mtriple={}", self.triple), format!("-mcpu={}", self.cpu)];
        arguments.extend((!self.features.is_empty()).then(|| format!("-mattr={}", self.features)));
        arguments.extend(self.opt_level.map(|level| format!("-O{level}")));
        arguments.extend(self.options.iter().cloned());
        match &self.stage {
            Stage::Optimize(pipeline) => arguments.extend([format!("-passes={pipeline}"), "-S".into()]),
            Stage::Compile => {}
            Stage::Assemble | Stage::Object(_) => arguments.push("-filetype=obj".into()),
        }
        arguments
    }
}

impl Llvm {
    /// `WAVECHECK_LIBLLVM`, or else the Rust toolchain's own LLVM. This executable serves as the
    /// worker, so its `main` must call [`serve_if_worker`].
    pub fn library(limits: Limits) -> Result<Self, OpenError> {
        Ok(Self::new("llvm", Box::new(library::Library::open_default(limits)?), None, limits))
    }

    /// The same with the library at this path.
    pub fn library_at(path: &str, limits: Limits) -> Result<Self, OpenError> {
        // The loader would search its own folders for a bare name.
        let library = std::path::absolute(path).and_then(|path| library::Library::open(&path, limits));
        let library = library.map_err(|error| OpenError::CannotRun { program: path.into(), error })?;
        Ok(Self::new(path, Box::new(library), None, limits))
    }

    /// An `llc` or `clang` command line, split as a shell would but run without one.
    pub fn command(command_line: &str, limits: Limits) -> Result<Self, OpenError> {
        let tool = llc::open(command_line, limits)?;
        let fixed_target = llc::value_of(tool.own_arguments(), "mcpu").map(str::parse).transpose()?;
        Ok(Self::new(command_line, tool, fixed_target, limits))
    }

    fn new(name: &str, tool: Box<dyn Tool>, fixed_target: Option<Target>, limits: Limits) -> Self {
        Self {
            name: name.into(),
            tool,
            fixed_target,
            targets: OnceLock::new(),
            knows_pins: OnceLock::new(),
            build: OnceLock::new(),
            limits,
            linked: OnceLock::new(),
        }
    }

    /// The libLLVM that does all the work of a plain `llc`, if there is one. A worker that has it loaded compiles
    /// a small program in a tenth of the time that `llc` takes to start.
    fn linked(&self) -> Option<&Self> {
        let open = || {
            let [program] = &self.tool.words()[..] else { return None };
            let [path] = &build::shared_libraries(&which::which(program).ok()?)[..] else { return None };
            let library = Box::new(library::Library::open(path, self.limits).ok()?);
            Some(Box::new(Self::new(&self.name, library, None, self.limits)))
        };
        self.linked
            .get_or_init(|| (worker::can_serve() && !self.tool.is_warm()).then(open).flatten())
            .as_deref()
    }

    fn run(&self, invocation: &Invocation) -> Result<Compiled, Failure> {
        let unavailable = |error: io::Error| {
            let message = format!("cannot run `{}`: {error}", self.name);
            if error.raw_os_error().is_some() {
                Failure::CannotStart(message)
            } else {
                Failure::Unavailable(message)
            }
        };
        let exit = self.tool.invoke(invocation).map_err(unavailable)?;
        let log = exit.stderr.clone();
        diagnose(exit).map(|assembly| Compiled { assembly, log })
    }

    fn try_compiling(&self, text: &str, target: Target) -> Result<Compiled, Failure> {
        self.run(&Invocation::new(Stage::Compile, text.into(), DEFAULT_TRIPLE, target))
    }

    /// LLVM warns of each processor that it does not know, so one module with a function for each tells all.
    fn find_targets(&self) -> TargetSet {
        let function =
            |it: Target| format!("define void @\"{it}\"() \"target-cpu\"=\"{it}\" {{\n  ret void\n}}\n");
        let module = String::from_iter(Target::ALL.map(function));
        let exit = self.tool.invoke(&Invocation::new(Stage::Compile, module, DEFAULT_TRIPLE, Target::ALL[0]));
        let warnings = exit.map(|exit| exit.stderr).unwrap_or_default();
        // Before LLVM 20, the default version of code objects has no generic targets.
        let has_generics = self.llvm_major().is_none_or(|major| major >= 20);
        let is_known = |target: &Target| {
            !warnings.contains(&format!("'{target}' is not a recognized processor"))
                && (has_generics || !target.has(Features::GENERIC))
        };
        Target::ALL.into_iter().filter(is_known).collect()
    }

    fn knows_pins(&self) -> bool {
        *self.knows_pins.get_or_init(|| {
            let compiled = self.try_compiling(PINNING_KERNEL, Arch::Cdna2.exemplar());
            compiled.is_ok_and(|compiled| unknown_intrinsics(&compiled.assembly).is_empty())
        })
    }

    /// The major version, if the tool tells it.
    fn stated_major(&self) -> Option<u32> {
        self.version().split('.').next()?.parse().ok()
    }

    /// The job's IR as this LLVM spells it, with its pins rewritten or dropped if it has none.
    fn input(&self, job: &Job) -> String {
        // A tool that does not tell its version gets the spellings that the IR's own author used.
        let reader = self.stated_major().unwrap_or(u32::MAX);
        match job.module.and_then(|module| wavecheck_passes::respelled(module, job.machine, reader)) {
            Some(module) => {
                self.lower_pins(&Job { text: &module.to_string(), module: Some(&module), ..*job })
            }
            None => self.lower_pins(job),
        }
    }

    fn lower_pins(&self, job: &Job) -> String {
        let major = self.llvm_major().unwrap_or(CURRENT_LLVM);
        match job.flags.pins {
            _ if !job.has_pins() || self.knows_pins() => job.text.into(),
            PinLowering::Asm => {
                job.with_pins_lowered(|module| _ = wavecheck_passes::pins_to_asm(module, job.machine, major))
            }
            PinLowering::Drop => job.without_pins(),
        }
    }

    fn optimization(&self, job: &Job, input: String) -> Option<Invocation> {
        let drawn = || job.flags.llvm_passes.as_deref().filter(|_| self.tool.can_optimize());
        let stage = Stage::Optimize(job.passes.or_else(drawn)?.to_owned());
        Some(Invocation { max_time: job.max_time, ..Invocation::of_job(stage, input, job) })
    }

    fn optimize_and_compile(&self, job: &Job, input: String, stage: Stage) -> Result<Compiled, Failure> {
        let compile = |input| self.run(&Invocation { stage, ..Invocation::compilation(job, input) });
        let Some(optimization) = self.optimization(job, input.clone()) else {
            return compile(input);
        };
        let optimized = self.run(&optimization)?;
        if optimized.assembly.trim().is_empty() {
            return Ok(optimized);
        }
        // The passes took the program, so what is wrong with their output is their doing.
        compile(optimized.assembly).map_err(|failure| match failure {
            Failure::Unsupported(why) if why.contains("input module") => broken_ir(&why, &why),
            Failure::Unreadable(why) => broken_ir(&why, &why),
            other => other,
        })
    }
}

impl Compiler for Llvm {
    fn name(&self) -> &str {
        &self.name
    }

    fn compile(&self, job: &Job) -> Result<Compiled, Failure> {
        let compiled = self.optimize_and_compile(job, self.input(job), Stage::Compile)?;
        if compiled.assembly.contains('\0') {
            return Err(Failure::Unavailable(format!("`{}` writes binary data, not assembly", self.name)));
        }
        let unknown = unknown_intrinsics(&compiled.assembly);
        if !unknown.is_empty() {
            return Err(Failure::Unsupported(format!("it does not know {}", unknown.join(", "))));
        }
        if job.assemble && !compiled.assembly.trim().is_empty() {
            self.assemble(job, &compiled.assembly)?;
        }
        Ok(compiled)
    }

    fn object(&self, job: &Job) -> Result<Option<String>, Failure> {
        let unavailable = |why: &dyn std::fmt::Display| Failure::Unavailable(why.to_string());
        let decoder = self.tool.decoder().map_err(|why| unavailable(&why))?;
        let folder = tempfile::tempdir().map_err(|why| unavailable(&why))?;
        let path = folder.path().join("code.o");
        self.optimize_and_compile(job, self.input(job), Stage::Object(path.clone()))?;
        // A script in the place of `llc` may print assembly, whatever it is asked for.
        let bytes = std::fs::read(path).ok().filter(|bytes| wavecheck_object::is_container(bytes));
        let listing =
            |bytes: Vec<u8>| wavecheck_object::code_objects(&bytes)?[0].listing(job.machine, decoder);
        bytes.map(listing).transpose().map_err(|why| unavailable(&why))
    }

    fn optimized(&self, job: &Job) -> Option<String> {
        let invocation = self.optimization(job, self.input(job)).filter(|_| self.tool.can_optimize())?;
        self.run(&invocation).ok().map(|optimized| optimized.assembly)
    }

    fn compile_together(&self, jobs: &[Job]) -> Vec<Option<String>> {
        self.compile_in_groups(jobs)
    }

    fn first_failure(&self, jobs: &[Job]) -> FirstFailure {
        self.first_failure_in_group(jobs).unwrap_or(FirstFailure::Unknown)
    }

    fn warm(&self) -> Option<&dyn Compiler> {
        if self.tool.is_warm() { Some(self) } else { Some(self.linked()?) }
    }

    fn version(&self) -> &str {
        self.tool.version()
    }

    fn build(&self) -> &str {
        self.build.get_or_init(|| build::identify(&self.tool.words()))
    }

    fn absolute_name(&self) -> String {
        build::with_absolute_paths(&self.name)
    }

    fn llvm_major(&self) -> Option<u32> {
        Some(self.stated_major().unwrap_or(CURRENT_LLVM))
    }

    fn has_target(&self, target: Target) -> bool {
        match self.fixed_target {
            Some(fixed) => fixed == target,
            None => {
                !target.is_modelled() || self.targets.get_or_init(|| self.find_targets()).contains(target)
            }
        }
    }

    fn fixed_target(&self) -> Option<Target> {
        self.fixed_target
    }

    fn arguments(&self) -> &[String] {
        self.tool.own_arguments()
    }

    fn sibling_tool(&self, name: &str) -> Option<PathBuf> {
        self.tool.sibling(name)
    }

    fn llc_command(&self, job: &Job) -> Option<LlcCommand> {
        Some(LlcCommand {
            input: self.input(job),
            opt: self.optimization(job, String::new()).map(|invocation| invocation.arguments()),
            llc: self.tool.llc_arguments(&Invocation::compilation(job, String::new())),
        })
    }
}

/// LLVM compiles an intrinsic that it does not know as a call to an external function.
fn unknown_intrinsics(assembly: &str) -> Vec<&str> {
    let mut names: Vec<&str> = assembly
        .match_indices(" llvm.")
        .filter_map(|(start, _)| {
            let rest = &assembly[start + 1..];
            let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '.' | '_'))?;
            // The tables that LLVM makes for LDS variables have such names too.
            (rest[end..].starts_with('@') && !rest[..end].ends_with(".offset.table")).then_some(&rest[..end])
        })
        .collect();
    names.sort_unstable();
    names.dedup();
    names
}
