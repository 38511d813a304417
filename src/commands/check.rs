//! `wavecheck check`.

use std::path::PathBuf;

use anyhow::Result;
use wavecheck_judge::{Judge, JudgeError};

use crate::configurations::judge_each;
use crate::input::Input;
use crate::options::{CompilerArgs, SubjectArgs};
use crate::output::Status;
use crate::verdicts::{Setting, Verdicts};

/// What marks the IR of Triton, and of MLIR in general. By default Triton lets LLVM fuse any multiply with
/// an add, and the IR that it saves does not say so.
const FUSING_FRONT_ENDS: [&str; 2] = ["producer: \"triton\"", "source_filename = \"LLVMDialectModule\""];

/// Run every oracle on each function of a program, under each of its RUN lines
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
    let reproduces = verdicts.judgements().any(|judgement| judgement.finding(key).is_some());
    Ok(if reproduces { Status::Clean } else { Status::Finding })
}

fn judge(args: &Args) -> Result<Verdicts> {
    let input = Input::read(&args.file)?;
    if let Some(path) = &args.asm {
        return judge_assembly(args, &input, &Input::read(path)?);
    }
    let compilers = args.compilers.open()?;
    judge_each(&input, &args.subject.overrides(&compilers)?, &compilers, |subject, judge, compilers| {
        let judged =
            compilers.iter().map(|&compiler| Ok((Setting::of(compiler, subject), judge.judge(compiler)?)));
        judged.collect::<Result<_, _>>().map_err(|error| input.judge_error(error))
    })
}

fn judge_assembly(args: &Args, input: &Input, assembly: &Input) -> Result<Verdicts> {
    let mut overrides = args.subject.overrides(&[])?;
    overrides.assembly_target = wavecheck_isa::declared_target(&assembly.text).ok();
    if FUSING_FRONT_ENDS.iter().any(|mark| input.text.contains(mark)) {
        overrides.compiler_options.push("-fp-contract=fast".into());
    }
    let subject = input.subject(&overrides)?;
    assembly.warn_unless_for(subject.machine.target);
    let judgement =
        Judge::new(&subject).and_then(|judge| judge.judge_assembly(&assembly.name, &assembly.text));
    let judgement = judgement.map_err(|error| match error {
        JudgeError::Assembly(_) => assembly.judge_error(error),
        _ => input.judge_error(error),
    })?;
    let judged = vec![(Setting::of_file(&assembly.name, subject.machine), judgement)];
    Ok(Verdicts { file: input.name.clone(), judged, compares: true })
}
