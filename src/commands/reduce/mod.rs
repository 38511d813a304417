//! `wavecheck reduce`.

mod foreign;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use wavecheck_campaign::Triage;
use wavecheck_case::{leading_comments, read_ir};
use wavecheck_compilers::process::{self, Limits};
use wavecheck_findings::Verdict;
use wavecheck_generate::Config;
use wavecheck_reduce::{Control, Progress, Reproducer, instruction_count, reduce, shrink};
use wavecheck_reports::{Folder, Record, Store};

use crate::artifact;
use crate::configurations::judge_each;
use crate::dumps::{self, Program};
use crate::input::Input;
use crate::options::{
    BaselineArgs, CompilerArgs, JobsArgs, SubjectArgs, interruption, parse_time, trusted_compiler,
};
use crate::output::{OutputArgs, Status};
use crate::verdicts::Setting;

/// Minimize a reproducer
///
/// Exits 0 with the smallest program found, also on Ctrl-C, and 2 if the input does not reproduce.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavecheck reduce big.ll --compiler llc-22 -o small.ll
  wavecheck reduce big.ll --test ./still-crashes.sh -o small.ll
  wavecheck reduce ~/.triton/cache/HASH --compiler scripts/triton-llc.py -o small.ll
  wavecheck reduce fuzz/artifacts/asm/crash-HASH --out wavecheck-out")]
pub struct Args {
    /// LLVM IR or bitcode, a folder of one Triton kernel or of a finding, a libFuzzer artifact, or - for standard input
    #[arg(value_name = "FILE.ll")]
    file: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    /// Also work out the cause, and write a finding's folder under DIR as `fuzz` does
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    compilers: CompilerArgs,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    subject: SubjectArgs,
    /// The key or kind of the finding to keep [default: the first that `check` prints]
    #[arg(long, value_name = "KEY")]
    expect: Option<String>,
    /// Keep what this program exits 0 on, given a file's path, instead of a finding
    #[arg(long, value_name = "SCRIPT", conflicts_with_all = ["names", "baseline", "expect", "out"])]
    test: Option<PathBuf>,
    /// Stop after this long, with the best result so far
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    time: Option<Duration>,
    #[command(flatten)]
    jobs: JobsArgs,
}

/// A smaller program, and how many instructions there were at first if we could parse it.
struct Reduced {
    text: String,
    original_size: Option<usize>,
}

pub fn run(mut args: Args) -> Result<Status> {
    let input = read(&mut args)?;
    args.output.check()?;
    let store = args.out.as_deref().map(Store::create).transpose()?;
    let (start, interrupted, bar) = (Instant::now(), interruption()?, ProgressBar::new_spinner());
    let control = Control {
        max_work: u64::MAX,
        jobs: args.jobs.count(),
        should_stop: &|| {
            interrupted.load(Ordering::Relaxed) || args.time.is_some_and(|time| start.elapsed() >= time)
        },
        on_progress: &|Progress { steps, instructions, .. }| {
            bar.set_message(format!("{instructions} instructions after {steps} steps"));
        },
    };
    let reduced = match &args.test {
        Some(script) => keep_test(&input, script, args.compilers.limits(Limits::default().time), control),
        None => keep_finding(&input, &args, store.as_ref(), control),
    };
    bar.finish_and_clear();
    let Reduced { text, original_size } = reduced?;
    args.output.write(&text)?;
    match original_size.zip(read_ir(&text).ok().as_ref().map(instruction_count)) {
        Some((before, after)) => note!("Reduced from {before} to {after} instructions"),
        None => note!("Reduced with llvm-reduce, since wavecheck cannot parse {}", input.name),
    }
    Ok(Status::Clean)
}

/// The program. A finding's folder also supplies the options that were not given.
fn read(args: &mut Args) -> Result<Input> {
    if !args.file.is_dir() {
        let is_artifact = artifact::is_named_like_one(&args.file);
        return if is_artifact {
            artifact::read(&args.file, Config::default())
        } else {
            Input::read(&args.file)
        };
    }
    if !args.file.join(Folder::ORIGINAL).is_file()
        && let [Program { ir, code: Some(_), .. }] = &dumps::programs(&args.file)?[..]
    {
        if args.compilers.names.is_empty() && args.test.is_none() {
            bail!(
                "to reduce {}, give --compiler: for Triton's own LLVM, scripts/triton-llc.py",
                ir.display()
            );
        }
        return Input::read(ir);
    }
    let Record { finding, baseline, .. } = Record::read(&args.file)?;
    args.expect.get_or_insert(finding.key);
    if args.compilers.names.is_empty() && args.test.is_none() {
        args.compilers.names.push(trusted_compiler(&args.file, &finding.compiler, "--compiler")?);
    }
    if let Some(baseline) = baseline.filter(|_| args.baseline.baseline.is_none() && args.test.is_none()) {
        args.baseline.baseline = Some(trusted_compiler(&args.file, &baseline, "--baseline")?);
    }
    Input::read(&args.file.join(Folder::ORIGINAL))
}

fn keep_finding(input: &Input, args: &Args, store: Option<&Store>, control: Control) -> Result<Reduced> {
    let compilers = args.compilers.open()?;
    let [compiler] = &compilers[..] else { bail!("reduce takes one --compiler") };
    let baseline = args.baseline.open(args.compilers.limits(Limits::default().time))?;
    let (compiler, mut found) = (compiler.as_ref(), None);
    let verdicts = judge_each(
        input,
        &args.subject.overrides(&compilers, baseline)?,
        &compilers,
        |subject, judge, _| {
            if found.is_some() {
                return Ok(Vec::new());
            }
            let judgement = judge.judge(compiler).map_err(|error| input.judge_error(error))?;
            let finding =
                args.expect.as_deref().map_or(judgement.findings.first(), |key| judgement.finding(key));
            let reproducer = || Reproducer { subject: subject.clone(), judgement: judgement.clone() };
            found = finding.map(|finding| (finding.key.clone(), reproducer()));
            Ok(vec![(Setting::of(compiler, subject), judgement)])
        },
    )?;
    let Some((key, mut reproducer)) = found else {
        let such = if verdicts.verdict() == Verdict::Finding { "such " } else { "" };
        bail!("{} shows no {such}finding to keep\n{}", input.name, verdicts.text().trim_end());
    };
    let original_size = reproducer.subject.module.as_ref().ok().map(instruction_count);
    if original_size.is_none() {
        reproducer = foreign::keep_finding(input, reproducer, compiler, &key, control)?;
    }
    let Some(store) = store else {
        return Ok(Reduced { text: reduce(reproducer, compiler, &key, control).subject.text, original_size });
    };
    let folder = Triage::new(reproducer, compiler, key).finish(control);
    note!("{}\n  {}", folder.record.cause, store.finding_path(&store.save_finding(&folder)?).display());
    Ok(Reduced { text: folder.text(Folder::REDUCED).into(), original_size })
}

fn keep_test(input: &Input, script: &Path, limits: Limits, control: Control) -> Result<Reduced> {
    // The script needs no target, but may read the comments that name one.
    let parsed = read_ir(&input.text).ok();
    let comments = leading_comments(&input.text);
    let script = std::path::absolute(script)?;
    let passes = |text: &str| -> Result<bool> {
        let mut file = tempfile::Builder::new().suffix(".ll").tempfile()?;
        write!(file, "{comments}{text}")?;
        let exit = process::run(Command::new(&script).arg(file.path()), "", limits);
        Ok(exit.with_context(|| format!("cannot run {}", script.display()))?.status
            == process::Status::Code(0))
    };
    if !passes(&parsed.as_ref().map_or(input.text.clone(), ToString::to_string))? {
        bail!("{} does not exit 0 on {}", script.display(), input.name);
    }
    let original_size = parsed.as_ref().map(instruction_count);
    let text = match parsed {
        Some(module) => shrink(module, &|text| passes(text).unwrap_or(false), control),
        None => foreign::keep_test(input, &script, control)?,
    };
    Ok(Reduced { text: format!("{comments}{text}"), original_size })
}
