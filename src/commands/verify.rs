//! `wavecheck verify`.

use std::path::PathBuf;

use anyhow::Result;
use wavecheck_isa::Target;
use wavecheck_judge::alone;

use crate::input::Input;
use crate::output::Status;
use crate::verdicts::{Setting, Verdicts};

/// Run the static checks on assembly: liveness, calling convention, resources, waits and hazards
#[derive(clap::Args)]
#[command(after_help = "Example:\n  llc -mcpu=gfx942 < kernel.ll | wavecheck verify -")]
pub struct Args {
    /// AMDGPU assembly, or - for standard input
    #[arg(value_name = "FILE.s")]
    file: PathBuf,
    /// The processor, such as gfx942 [default: the file's own]
    #[arg(long, value_name = "CPU")]
    mcpu: Option<Target>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let input = Input::read(&args.file)?;
    let assembly = input.assembly(args.mcpu)?;
    let judged =
        vec![(Setting::of_file(&input.name, assembly.machine), alone::verify(&input.name, &assembly))];
    Verdicts { file: input.name, judged, compares: false }.print(args.json)
}
