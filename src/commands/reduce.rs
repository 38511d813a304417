//! `wavecheck reduce`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;
use wavecheck_judge::process::{self, Limits};
use wavecheck_judge::{Judge, Overrides, Verdict};
use wavecheck_reduce::{Control, Progress, Reproducer, instruction_count, reduce, shrink};
use wavecheck_reports::{Folder, Record};

use crate::input::Input;
use crate::options::{CompilerArgs, JobsArgs, SubjectArgs, interruption, parse_time};
use crate::output::{OutputArgs, Status, Verdicts};

/// Minimize a reproducer
///
/// Exits 0 with the smallest program found, also on Ctrl-C, and 2 if the input does not reproduce.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavecheck reduce big.ll --compiler llc-22 -o small.ll
  wavecheck reduce big.ll --test ./still-crashes.sh -o small.ll")]
pub struct Args {
    /// LLVM IR text, a finding's folder, or - for standard input
    #[arg(value_name = "FILE.ll")]
    file: PathBuf,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten)]
    compilers: CompilerArgs,
    #[command(flatten)]
    subject: SubjectArgs,
    /// The key or kind of the finding to keep [default: the first that `check` prints]
    #[arg(long, value_name = "KEY")]
    expect: Option<String>,
    /// Keep what this program exits 0 on, given a file's path, instead of a finding
    #[arg(long, value_name = "SCRIPT", conflicts_with_all = ["names", "expect"])]
    test: Option<PathBuf>,
    /// Stop after this long, with the best result so far
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    time: Option<Duration>,
    #[command(flatten)]
    jobs: JobsArgs,
}

pub fn run(mut args: Args) -> Result<Status> {
    if args.file.is_dir() {
        args.expect.get_or_insert(Record::read(&args.file)?.finding.key);
        args.file.push(Folder::ORIGINAL);
    }
    let input = Input::read(&args.file)?;
    let (start, interrupted, bar) = (Instant::now(), interruption()?, ProgressBar::new_spinner());
    let describe =
        |progress: Progress| format!("{} instructions after {} tests", progress.instructions, progress.tests);
    let control = Control {
        jobs: args.jobs.count(),
        should_stop: &|| {
            interrupted.load(Ordering::Relaxed) || args.time.is_some_and(|time| start.elapsed() >= time)
        },
        on_progress: &|progress| bar.set_message(describe(progress)),
    };
    let (before, (text, progress)) = match &args.test {
        Some(script) => keep_test(&input, script, control)?,
        None => keep_finding(&input, &args, control)?,
    };
    bar.finish_and_clear();
    args.output.write(&text)?;
    eprintln!("Reduced from {before} to {}", describe(progress));
    Ok(Status::Clean)
}

type Reduced = (usize, (String, Progress));

fn keep_finding(input: &Input, args: &Args, control: Control) -> Result<Reduced> {
    let compilers = args.compilers.open()?;
    let [compiler] = &compilers[..] else { bail!("reduce takes one --compiler") };
    let subject = args.subject.subject(input, &compilers, None)?;
    let before = instruction_count(input.module(&subject)?);
    let judgement = Judge::new(&subject).and_then(|judge| judge.judge(compiler.as_ref()));
    let judgement = judgement.map_err(|error| input.judge_error(error))?;
    let finding = args.expect.as_deref().map_or(judgement.findings.first(), |key| judgement.finding(key));
    let Some(key) = finding.map(|finding| finding.key.clone()) else {
        let such = if judgement.verdict() == Verdict::Finding { "such " } else { "" };
        let verdicts = Verdicts(vec![(format!("{} on {}", compiler.name(), subject.machine), judgement)]);
        bail!("{} shows no {such}finding to keep\n{}", input.name, verdicts.text().trim_end());
    };
    let (reduced, progress) = reduce(Reproducer { subject, judgement }, compiler.as_ref(), &key, control);
    Ok((before, (reduced.subject.text, progress)))
}

fn keep_test(input: &Input, script: &Path, control: Control) -> Result<Reduced> {
    // The script may need no target, so any will do.
    let subject =
        input.subject(Overrides { target: Some(wavecheck_isa::Target::Gfx942), ..Overrides::default() })?;
    let module = input.module(&subject)?.clone();
    let (script, comments) = (std::path::absolute(script)?, subject.leading_comments());
    let passes = |text: &str| -> Result<bool> {
        let mut file = tempfile::Builder::new().suffix(".ll").tempfile()?;
        write!(file, "{comments}{text}")?;
        let exit = process::run(Command::new(&script).arg(file.path()), "", Limits::default());
        Ok(exit.with_context(|| format!("cannot run {}", script.display()))?.status
            == process::Status::Code(0))
    };
    if !passes(&module.to_string())? {
        bail!("{} does not exit 0 on {}", script.display(), input.name);
    }
    let before = instruction_count(&module);
    let (text, progress) = shrink(module, &|text| passes(text).unwrap_or(false), control);
    Ok((before, (format!("{comments}{text}"), progress)))
}
