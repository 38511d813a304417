//! The `wavecheck` command.

#[macro_use]
mod output;

mod artifact;
mod code;
mod commands;
mod configurations;
mod corpus;
mod dumps;
mod input;
mod options;
mod triton;
mod verdicts;

use std::ffi::OsString;
use std::io;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use commands::{check, compile, completions, diff, fuzz, generate, known, opt, reduce, report, run, verify};
use output::Status;

/// Options that users of `llc` and `opt` write with one dash.
const LLVM_SPELLINGS: [&str; 7] =
    ["-march", "-mcpu", "-mattr", "-mtriple", "-passes", "-global-isel", "-verify-machineinstrs"];

/// Finds miscompiles in AMDGPU compiler back ends without a GPU.
#[derive(Parser)]
#[command(
    version,
    args_override_self = true,
    after_help = "\
Examples:
  wavecheck fuzz --time 60s
  wavecheck check kernel.ll --compiler llc-22 --mcpu gfx942
  wavecheck run kernel.s --launch launch.json

Exit status: 0 clean, 1 finding, 2 bad usage or unreadable input, 125 inconclusive."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Fuzz(fuzz::Args),
    Check(check::Args),
    Run(run::Args),
    Verify(verify::Args),
    Diff(diff::Args),
    Compile(compile::Args),
    Opt(opt::Args),
    Generate(generate::Args),
    Reduce(reduce::Args),
    Report(report::Args),
    Known(known::Args),
    Completions(completions::Args),
}

fn main() -> ExitCode {
    wavecheck_compilers::serve_if_worker();
    let result = match Cli::parse_from(std::env::args_os().map(with_two_dashes)).command {
        Command::Fuzz(args) => fuzz::run(args),
        Command::Check(args) => check::run(args),
        Command::Run(args) => run::run(args),
        Command::Verify(args) => verify::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Compile(args) => compile::run(args),
        Command::Opt(args) => opt::run(args),
        Command::Generate(args) => generate::run(args),
        Command::Reduce(args) => reduce::run(args),
        Command::Report(args) => report::run(args),
        Command::Known(args) => known::run(args),
        Command::Completions(args) => completions::run(&args, Cli::command()),
    };
    let status = result.unwrap_or_else(|error| {
        // A reader that has seen enough, such as `head`, needs no message.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            note!("error: {error:#}");
        }
        Status::BadInput
    });
    ExitCode::from(status as u8)
}

fn with_two_dashes(argument: OsString) -> OsString {
    match argument.to_str() {
        Some(text) if LLVM_SPELLINGS.contains(&text.split('=').next().unwrap_or(text)) => {
            format!("-{text}").into()
        }
        _ => argument,
    }
}
