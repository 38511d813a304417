//! Options that several subcommands share.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use anyhow::{Result, bail};
use wavecheck_isa::{Target, Wave};
use wavecheck_judge::compiler::{self, Compiler};
use wavecheck_judge::process::Limits;
use wavecheck_judge::{Overrides, Subject, wave_of_features};
use wavecheck_launch::LaunchFile;

use crate::input::Input;

#[derive(clap::Args)]
pub struct TargetArgs {
    /// The processor, such as gfx942 [default: the launch file's, else the file's own]
    #[arg(long, value_name = "CPU")]
    pub mcpu: Option<Target>,
    /// +wavefrontsize32 or +wavefrontsize64
    #[arg(long, value_name = "FEATURE", value_parser = parse_wave, allow_hyphen_values = true)]
    mattr: Option<Wave>,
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
            wave: self.mattr,
            triple: self.mtriple.clone(),
            ..Overrides::default()
        }
    }
}

fn parse_wave(features: &str) -> Result<Wave, &'static str> {
    wave_of_features(features)
        .filter(|_| features.split(',').all(|feature| feature.contains("wavefrontsize")))
        .ok_or("give +wavefrontsize32 or +wavefrontsize64; other features go in --compiler 'llc -mattr=...'")
}

/// The options of `llc` that a case's header can hold too. The embedded back end ignores them.
#[derive(clap::Args)]
pub struct LlcArgs {
    /// LLVM's optimisation level [default: the header's, else 2]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(..=3))]
    opt_level: Option<u8>,
    /// Have LLVM select instructions with GlobalISel
    #[arg(long)]
    global_isel: bool,
    /// Have LLVM run its machine verifier
    #[arg(long)]
    verify_machineinstrs: bool,
}

#[derive(clap::Args)]
pub struct LaunchArgs {
    /// A launch file [default: one workgroup, on seeded inputs]
    #[arg(long, value_name = "FILE")]
    launch: Option<PathBuf>,
    /// How many instructions one launch may run, summed over its waves
    #[arg(long, value_name = "N")]
    pub max_steps: Option<u64>,
}

impl LaunchArgs {
    pub fn file(&self) -> Result<Option<LaunchFile>> {
        Ok(self.launch.as_deref().map(LaunchFile::read).transpose()?)
    }
}

#[derive(clap::Args)]
pub struct CompilerArgs {
    /// `embedded`, `llvm`, or an llc command line such as 'llc-22 -O0'; may be repeated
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
        Ok(names.map(|name| compiler::open(name, limits)).collect::<Result<_, _>>()?)
    }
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
}

impl SubjectArgs {
    /// `assembly_target` is that of code compiled elsewhere, which outranks the IR's own.
    pub fn subject(
        &self,
        input: &Input,
        compilers: &[Box<dyn Compiler>],
        assembly_target: Option<Target>,
    ) -> Result<Subject> {
        let mut overrides = Overrides {
            launch_file: self.launch.file()?,
            max_steps: self.launch.max_steps,
            passes: self.passes.clone(),
            assembly_target,
            opt_level: self.llc.opt_level,
            global_isel: self.llc.global_isel,
            verify_machineinstrs: self.llc.verify_machineinstrs,
            ..self.target.overrides()
        };
        for (compiler, fixed) in compilers.iter().filter_map(|it| Some((it.name(), it.fixed_target()?))) {
            let target = *overrides.target.get_or_insert(fixed);
            if target != fixed {
                bail!("`{compiler}` compiles for {fixed}, but the target is {target}");
            }
        }
        input.subject(overrides)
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
