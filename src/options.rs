//! Options that several subcommands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::builder::BoolishValueParser;
use wavecheck_case::{Compiler, Overrides};
use wavecheck_compilers::process::Limits;
use wavecheck_isa::Target;
use wavecheck_launch::{Dimensions, LaunchFile};
use wavecheck_reports::Known;

use crate::input::Input;

#[derive(clap::Args)]
pub struct TargetArgs {
    /// The processor, such as gfx942 [default: the launch file's, else the file's own]
    #[arg(long, value_name = "CPU", value_parser = Target::any)]
    pub mcpu: Option<Target>,
    /// Target features, such as +wavefrontsize64 or -real-true16
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', value_parser = parse_feature, allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// Accepted as by llc
    #[arg(long = "march", hide = true, value_parser = ["amdgcn"])]
    _march: Option<String>,
    /// The triple [default: the file's own, else amdgcn-amd-amdhsa]
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
}

impl TargetArgs {
    pub fn overrides(&self) -> Overrides {
        Overrides {
            target: self.mcpu,
            features: self.mattr.clone(),
            triple: self.mtriple.clone(),
            ..Overrides::default()
        }
    }
}

fn parse_feature(feature: &str) -> Result<String, &'static str> {
    let name = feature.strip_prefix(['+', '-']).unwrap_or_default();
    let is_plain = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_plain.then(|| feature.to_owned()).ok_or("a feature is a name after + or -, as in +wavefrontsize64")
}

/// The commonest options of `llc`. They outrank a file's own, and the embedded back end ignores them.
#[derive(clap::Args)]
pub struct LlcArgs {
    /// LLVM's optimisation level [default: the file's, else 2]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(..=3))]
    opt_level: Option<u8>,
    /// Have LLVM select instructions with GlobalISel
    #[arg(long, value_name = "0|1", num_args = ..=1, require_equals = true, default_missing_value = "1", value_parser = BoolishValueParser::new())]
    global_isel: Option<bool>,
    /// Have LLVM run its machine verifier
    #[arg(long, value_name = "0|1", num_args = ..=1, require_equals = true, default_missing_value = "1", value_parser = BoolishValueParser::new())]
    verify_machineinstrs: Option<bool>,
}

#[derive(clap::Args)]
pub struct LaunchArgs {
    /// A launch file [default: a search for inputs]
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,
    /// The threads in a workgroup [default: as many as the kernel declares, else 64]
    #[arg(long, value_name = "N[,N,N]")]
    block: Option<Dimensions>,
    /// The workgroups in the launch [default: one, or more if the kernel's stores need that]
    #[arg(long, value_name = "N[,N,N]")]
    grid: Option<Dimensions>,
    /// How many instructions one launch may run, summed over its waves
    #[arg(long, value_name = "N")]
    pub max_steps: Option<u64>,
}

impl LaunchArgs {
    /// Adds the launch to the target's overrides.
    pub fn overrides(&self, target: &TargetArgs) -> Result<Overrides> {
        Ok(Overrides {
            launch_file: self.launch.as_deref().map(LaunchFile::read).transpose()?,
            block: self.block.map(|block| block.0),
            grid: self.grid.map(|grid| grid.0),
            max_steps: self.max_steps,
            ..target.overrides()
        })
    }
}

#[derive(clap::Args)]
pub struct CompilerArgs {
    /// `embedded`, `llvm`, the path of a libLLVM, or an llc or clang command line such as 'llc-22 -O0'; may be repeated
    #[arg(long = "compiler", value_name = "COMPILER")]
    pub names: Vec<String>,
    /// How long one compilation may take before it counts as a hang [default: 30s; in fuzz, 10s]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    timeout: Option<Duration>,
    /// How much heap memory one compilation may take, in MiB [default: no limit]
    #[arg(long, value_name = "MIB")]
    memory: Option<u32>,
}

impl CompilerArgs {
    pub fn limits(&self, default_timeout: Duration) -> Limits {
        let memory = self.memory.map(|mebibytes| u64::from(mebibytes) << 20);
        Limits { time: self.timeout.unwrap_or(default_timeout), cutoff: None, memory }
    }

    /// The named compilers, or else the embedded one.
    pub fn open(&self) -> Result<Vec<Box<dyn Compiler>>> {
        let names = self.names.iter().map(String::as_str).chain(self.names.is_empty().then_some("embedded"));
        let limits = self.limits(Limits::default().time);
        Ok(names.map(|name| wavecheck_compilers::open(name, limits)).collect::<Result<_, _>>()?)
    }
}

#[derive(clap::Args)]
pub struct BaselineArgs {
    /// Count a finding only if this compiler is right about its function
    #[arg(long, value_name = "COMPILER")]
    pub baseline: Option<String>,
}

impl BaselineArgs {
    pub fn open(&self, limits: Limits) -> Result<Option<Arc<dyn Compiler>>> {
        let open = |name: &String| wavecheck_compilers::open(name, limits).map(Arc::from);
        Ok(self.baseline.as_ref().map(open).transpose()?)
    }
}

pub fn read_known(path: &Path) -> Result<Known> {
    let file = Input::read(path)?;
    Known::parse(&file.text).map_err(|error| file.error_at(error.line, None, &error.message))
}

/// A folder may come from a stranger, so it does not get to name any program that it likes.
pub fn trusted_compiler(folder: &Path, name: &str, option: &str) -> Result<String> {
    let is_plain = ["embedded", "llvm", "llc", "clang"].contains(&name)
        || name.starts_with("embedded:")
        || name.split_once('-').is_some_and(|(tool, version)| {
            ["llc", "clang"].contains(&tool) && version.parse::<u32>().is_ok()
        });
    if !is_plain {
        bail!("{} was found with `{name}`; give that as {option} to run it", folder.display());
    }
    Ok(name.into())
}

/// How to compile and launch one program.
#[derive(clap::Args)]
pub struct SubjectArgs {
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    launch: LaunchArgs,
    #[command(flatten)]
    llc: LlcArgs,
    /// IR passes to run first, such as amdgpu-attributor or 'default<O2>'
    #[arg(long, value_name = "PIPELINE")]
    passes: Option<String>,
    /// Judge only this function, with its callees; may be repeated [default: all]
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
}

impl SubjectArgs {
    pub fn overrides(
        &self,
        compilers: &[Box<dyn Compiler>],
        baseline: Option<Arc<dyn Compiler>>,
    ) -> Result<Overrides> {
        let mut overrides = Overrides {
            baseline: baseline.clone(),
            makes_tests_runnable: !compilers.is_empty(),
            passes: self.passes.clone(),
            functions: self.functions.iter().map(|name| name.trim_start_matches('@').into()).collect(),
            compiler_options: compilers.iter().flat_map(|compiler| compiler.arguments()).cloned().collect(),
            opt_level: self.llc.opt_level,
            global_isel: self.llc.global_isel,
            verify_machineinstrs: self.llc.verify_machineinstrs,
            ..self.launch.overrides(&self.target)?
        };
        for (compiler, fixed) in compilers
            .iter()
            .map(AsRef::as_ref)
            .chain(baseline.as_deref())
            .filter_map(|it| Some((it.name(), it.fixed_target()?)))
        {
            let target = *overrides.target.get_or_insert(fixed);
            if target != fixed {
                bail!("`{compiler}` compiles for {fixed}, but the target is {target}");
            }
        }
        Ok(overrides)
    }
}

#[derive(clap::Args)]
pub struct JobsArgs {
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
}

impl JobsArgs {
    pub fn count(&self) -> usize {
        self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from)
    }
}

/// A time such as `90s`, `10m` or `1h30m`. A bare number is seconds.
pub fn parse_time(text: &str) -> Result<Duration, humantime::DurationError> {
    text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text))
}

/// A flag that Ctrl-C or SIGTERM sets. A second signal ends the process at once.
pub fn interruption() -> Result<Arc<AtomicBool>> {
    let flag = Arc::new(AtomicBool::new(false));
    for &signal in signal_hook::consts::TERM_SIGNALS {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&flag))?;
        signal_hook::flag::register(signal, Arc::clone(&flag))?;
    }
    Ok(flag)
}
