//! `wavecheck generate`.

use std::path::PathBuf;

use anyhow::Result;
use wavecheck_campaign::suited_config;
use wavecheck_campaign::{Effort, subject_of};
use wavecheck_compilers::process::Limits;
use wavecheck_generate::{Config, Profile, from_seed};
use wavecheck_isa::Target;

use crate::artifact;
use crate::output::{OutputArgs, Status};

/// Print one generated case, which `check` replays
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  wavecheck generate --seed 7 --profile cfg | wavecheck check - --compiler llvm"
)]
pub struct Args {
    /// The case's seed
    #[arg(long, value_name = "N", required_unless_present = "artifact")]
    seed: Option<u64>,
    /// Take the case from a libFuzzer input instead; its folder's name is the default profile
    #[arg(long, value_name = "FILE", conflicts_with = "seed")]
    artifact: Option<PathBuf>,
    #[command(flatten)]
    cases: CaseArgs,
    /// Keep to the targets and intrinsics of this compiler, as `fuzz` does; may be repeated
    #[arg(long = "compiler", value_name = "COMPILER")]
    compilers: Vec<String>,
    #[command(flatten)]
    output: OutputArgs,
}

/// Which cases to generate.
#[derive(clap::Args)]
pub struct CaseArgs {
    /// asm, pins, cfg, matrix, pressure, calls or arith; may be repeated [default: a mix for each case]
    #[arg(long = "profile", value_name = "PROFILE", value_delimiter = ',')]
    profiles: Vec<Profile>,
    /// A processor, such as gfx942; may be repeated [default: all]
    #[arg(long = "mcpu", value_name = "CPU", value_delimiter = ',')]
    targets: Vec<Target>,
}

impl CaseArgs {
    /// The same configuration, in whatever order the options came.
    pub fn config(&self) -> Config {
        let is_wanted = |target: &Target| self.targets.is_empty() || self.targets.contains(target);
        Config {
            targets: Target::ALL.into_iter().filter(is_wanted).collect(),
            profiles: Profile::ALL.into_iter().filter(|profile| self.profiles.contains(profile)).collect(),
            ..Config::default()
        }
    }
}

pub fn run(args: Args) -> Result<Status> {
    let mut config = args.cases.config();
    if !args.compilers.is_empty() {
        let compilers = args.compilers.iter().map(|name| wavecheck_compilers::open(name, Limits::default()));
        let compilers = compilers.collect::<Result<Vec<_>, _>>()?;
        config = suited_config(&config, &Vec::from_iter(compilers.iter().map(AsRef::as_ref)))?;
    }
    args.output.write(&match &args.artifact {
        Some(path) => artifact::read(path, config)?.text,
        None => subject_of(&from_seed(args.seed.unwrap_or_default(), &config), Effort::Thorough).text,
    })?;
    Ok(Status::Clean)
}
