//! `wavecheck check`.

use std::path::PathBuf;

use anyhow::Result;
use wavecheck_judge::{Judge, JudgeError};

use crate::input::Input;
use crate::options::{CompilerArgs, SubjectArgs};
use crate::output::{Status, Verdicts};

/// Run every oracle on one program
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavecheck check kernel.ll --mcpu gfx942 --compiler llc-22 --compiler 'llc-22 -O0 -global-isel'
  wavecheck check kernel.ll --asm kernel.s --launch launch.json")]
pub struct Args {
    /// LLVM IR text, or - for standard input
    #[arg(value_name = "FILE.ll")]
    file: PathBuf,
    /// Judge this assembly, compiled elsewhere, instead of a compiler's
    #[arg(long, value_name = "FILE.s", conflicts_with_all = ["names", "passes"])]
    asm: Option<PathBuf>,
    #[command(flatten)]
    compilers: CompilerArgs,
    #[command(flatten)]
    subject: SubjectArgs,
    /// Exit 0 if a finding with this key or kind reproduces, and 1 otherwise
    #[arg(long, value_name = "KEY")]
    expect: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let Some(key) = &args.expect else { return judge(&args)?.print(args.json) };
    let verdicts = judge(&args).inspect_err(|error| eprintln!("error: {error:#}"));
    let Ok(verdicts) = verdicts else { return Ok(Status::Finding) };
    verdicts.print(args.json)?;
    let reproduces = verdicts.0.iter().any(|(_, judgement)| judgement.finding(key).is_some());
    Ok(if reproduces { Status::Clean } else { Status::Finding })
}

fn judge(args: &Args) -> Result<Verdicts> {
    let input = Input::read(&args.file)?;
    let assembly = args.asm.as_deref().map(Input::read).transpose()?;
    let compilers = if assembly.is_some() { Vec::new() } else { args.compilers.open()? };
    let assembly_target = assembly.as_ref().and_then(|it| wavecheck_isa::declared_target(&it.text).ok());
    let subject = args.subject.subject(&input, &compilers, assembly_target)?;
    let judge = Judge::new(&subject).map_err(|error| input.judge_error(error))?;

    let mut verdicts = Vec::new();
    if let Some(assembly) = &assembly {
        assembly.warn_unless_for(subject.machine.target);
        let judgement =
            judge.judge_assembly(&assembly.name, &assembly.text).map_err(|error| match error {
                JudgeError::Assembly(_) => assembly.judge_error(error),
                _ => input.judge_error(error),
            })?;
        verdicts.push((format!("{} on {}", assembly.name, subject.machine), judgement));
    }
    for compiler in &compilers {
        let judgement = judge.judge(compiler.as_ref()).map_err(|error| input.judge_error(error))?;
        verdicts.push((format!("{} on {}", compiler.name(), subject.machine), judgement));
    }
    Ok(Verdicts(verdicts))
}
