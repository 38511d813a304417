//! `wavecheck completions`.

use anyhow::Result;
use clap_complete::Shell;

use crate::output::{Status, print};

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(wavecheck completions bash)")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: &Args, mut command: clap::Command) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "wavecheck", &mut script);
    print(str::from_utf8(&script)?)?;
    Ok(Status::Clean)
}
