//! `wavecheck generate`.

use std::path::PathBuf;

use anyhow::Result;
use wavecheck_generate::{Config, Profile, from_seed};
use wavecheck_isa::Target;
use wavecheck_judge::{Effort, Subject};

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
    let config = args.cases.config();
    args.output.write(&match &args.artifact {
        Some(path) => artifact::read(path, config)?.text,
        None => Subject::from_case(&from_seed(args.seed.unwrap_or_default(), &config), Effort::Thorough).text,
    })?;
    Ok(Status::Clean)
}
