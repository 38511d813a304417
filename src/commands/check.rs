//! `wavecheck check`.

use std::path::PathBuf;

use anyhow::Result;
use wavecheck_case::{Compiler, Subject, function_names};
use wavecheck_compilers::OpenError;
use wavecheck_compilers::process::Limits;
use wavecheck_findings::{Judgement, ReasonId};
use wavecheck_judge::{Judge, JudgeError};

use crate::configurations::judge_each;
use crate::input::Input;
use crate::options::{BaselineArgs, CompilerArgs, SubjectArgs};
use crate::output::Status;
use crate::verdicts::{Setting, Verdicts};

/// What marks the IR of Triton, and of MLIR in general. By default Triton lets LLVM fuse any multiply with
/// an add, and the IR that it saves does not say so.
const FUSING_FRONT_ENDS: [&str; 2] = ["producer: \"triton\"", "source_filename = \"LLVMDialectModule\""];

/// Each pass to blame takes about ten compilations to find, so only so many findings get one.
const MAX_BLAMED: usize = 16;

/// Run every oracle on each function of a program, under each of its RUN lines
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavecheck check kernel.ll --mcpu gfx942 --compiler llc-22 --compiler 'llc-22 -O0 -global-isel'
  wavecheck check kernel.ll --compiler build/bin/llc --baseline llc-22
  wavecheck check kernel.ll --asm kernel.s --launch launch.json")]
pub struct Args {
    /// LLVM IR text, or - for standard input
    #[arg(value_name = "FILE.ll")]
    file: PathBuf,
    /// Judge this assembly, compiled elsewhere, instead of a compiler's
    #[arg(long, value_name = "FILE.s", conflicts_with_all = ["names", "passes", "baseline", "blame"])]
    asm: Option<PathBuf>,
    #[command(flatten)]
    compilers: CompilerArgs,
    #[command(flatten)]
    baseline: BaselineArgs,
    /// Name the first pass with which each finding appears [default: with --baseline]
    #[arg(long)]
    blame: bool,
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
    let verdicts = judge(&args).inspect_err(|error| note!("error: {error:#}"));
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
    judge_compilers(args, &input).or_else(|error| {
        // This says nothing of the program, and `git bisect run` must not take it for a finding.
        let cannot_start = matches!(error.downcast_ref(), Some(JudgeError::CannotStart(_)))
            || error.downcast_ref().is_some_and(OpenError::is_failure_to_start);
        let judgement =
            Judgement::inconclusive(function_names(&input.text), ReasonId::CannotStart.because(&error));
        let judged =
            vec![(Setting { maker: args.compilers.names.join(", "), ..Setting::default() }, judgement)];
        cannot_start.then(|| Verdicts { file: input.name.clone(), judged, compares: true }).ok_or(error)
    })
}

fn judge_compilers(args: &Args, input: &Input) -> Result<Verdicts> {
    let (compilers, baseline) =
        (args.compilers.open()?, args.baseline.open(args.compilers.limits(Limits::default().time))?);
    let blames = args.blame || baseline.is_some();
    judge_each(
        input,
        &args.subject.overrides(&compilers, baseline)?,
        &compilers,
        |subject, judge, compilers| {
            let judged = compilers.iter().map(|&compiler| {
                let mut judgement = judge.judge(compiler)?;
                if blames {
                    blame(subject, compiler, &mut judgement);
                }
                Ok((Setting::of(compiler, subject), judgement))
            });
            judged.collect::<Result<_, _>>().map_err(|error| input.judge_error(error))
        },
    )
}

fn blame(subject: &Subject, compiler: &dyn Compiler, judgement: &mut Judgement) {
    for finding in judgement.findings.iter_mut().take(MAX_BLAMED) {
        let functions =
            Vec::from_iter(finding.function.clone().filter(|_| finding.evidence.launch.is_some()));
        let subject = Subject { functions, ..subject.clone() };
        finding.evidence.pass =
            Judge::new(&subject).ok().and_then(|judge| judge.blamed_pass(compiler, finding));
    }
    if judgement.findings.iter().take(MAX_BLAMED).any(|finding| finding.evidence.pass.is_none()) {
        judgement.remarks.push("where no pass is named, -opt-bisect-limit blames none".into());
    }
}

fn judge_assembly(args: &Args, input: &Input, assembly: &Input) -> Result<Verdicts> {
    let mut overrides = args.subject.overrides(&[], None)?;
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
