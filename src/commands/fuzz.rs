//! `wavecheck fuzz`.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use wavecheck_campaign::{Campaign, Event};
use wavecheck_case::Compiler;
use wavecheck_compilers::OpenError;
use wavecheck_reports::{Contents, Length, Shard, Store};

use super::generate::CaseArgs;
use super::report::ReportArgs;
use crate::corpus;
use crate::options::{BaselineArgs, CompilerArgs, JobsArgs, interruption, parse_time};
use crate::output::Status;

pub const DEFAULT_OUT: &str = "wavecheck-out";
/// Generated cases are small, so this is some hundred times what one takes.
const COMPILE_TIME: Duration = Duration::from_secs(10);
/// How often a line of progress goes to a log that is not a terminal, in seconds.
const LOG_INTERVAL: f64 = 60.0;
const BAR_LENGTH: u64 = 1000;

/// Generate cases, judge compilers on them, and reduce what is found
///
/// Without --compiler it tests `embedded` and `llvm`. Without --cases or --time it runs until Ctrl-C.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavecheck fuzz --time 60s
  wavecheck fuzz --compiler build/bin/llc --baseline llc-22 --time 10m
  wavecheck fuzz --compiler build/bin/llc --mutate llvm/test/CodeGen/AMDGPU --time 1h
  wavecheck fuzz --compiler build/bin/llc --mcpu gfx942 --profile asm --time 8h --known known.txt")]
pub struct Args {
    #[command(flatten)]
    compilers: CompilerArgs,
    #[command(flatten)]
    baseline: BaselineArgs,
    #[command(flatten)]
    generator: CaseArgs,
    /// Make most cases from the IR in this file or folder, such as LLVM's tests or Triton's cache; may be repeated
    #[arg(long, value_name = "PATH")]
    mutate: Vec<PathBuf>,
    /// The campaign's seed [default: from the clock]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop after this many cases, counted over all shards
    #[arg(long, value_name = "N")]
    cases: Option<u64>,
    /// Stop after this long, such as 60s, 30m or 8h
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    time: Option<Duration>,
    #[command(flatten)]
    jobs: JobsArgs,
    /// Judge only the Ith of N shares of the cases
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Where findings go; an interrupted campaign resumes from here
    #[arg(long, value_name = "DIR", default_value = DEFAULT_OUT)]
    out: PathBuf,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let known = args.report.known()?;
    if args.baseline.baseline.is_some() && args.compilers.names.is_empty() {
        bail!("--baseline needs the --compiler to hold to it");
    }
    let compilers = open_compilers(&args.compilers)?;
    let corpus = (!args.mutate.is_empty()).then(|| corpus::read(&args.mutate)).transpose()?;
    let store = Store::create(&args.out)?;
    let interrupted = interruption()?;
    let campaign = Campaign {
        compilers: &compilers,
        baseline: args.baseline.open(args.compilers.limits(COMPILE_TIME))?,
        known: &known,
        config: args.generator.config(),
        corpus: corpus.as_ref(),
        // Shards have to agree on the seed without talking to each other.
        seed: args.seed.or(args.shard.map(|_| 0)),
        shard: args.shard.unwrap_or(Shard::WHOLE),
        length: Length { cases: args.cases, time: args.time },
        jobs: args.jobs.count(),
        interrupted: &interrupted,
    };
    let mut progress = Progress::new(&campaign)?;
    let run = campaign.run(&store, |event| progress.show(event));
    progress.bar.finish_and_clear();
    args.report.publish(Contents { runs: vec![run?], ..Contents::default() }, &store, &known)
}

fn open_compilers(args: &CompilerArgs) -> Result<Vec<Box<dyn Compiler>>> {
    let open = |name: &str| wavecheck_compilers::open(name, args.limits(COMPILE_TIME));
    if !args.names.is_empty() {
        let mut seen = HashSet::new();
        let distinct = args.names.iter().filter(|&name| seen.insert(name));
        return Ok(distinct.map(|name| open(name)).collect::<Result<_, _>>()?);
    }
    let mut compilers = vec![open("embedded")?];
    match open("llvm") {
        Err(missing @ OpenError::NoLibrary(_)) => note!("{missing}. Testing only the embedded back end."),
        llvm => compilers.push(llvm?),
    }
    Ok(compilers)
}

struct Progress {
    bar: ProgressBar,
    cases: Option<u64>,
    time: Option<Duration>,
    next_log_line: f64,
}

impl Progress {
    fn new(campaign: &Campaign) -> Result<Self> {
        let Length { cases, time } = campaign.length;
        let is_bounded = cases.is_some() || time.is_some();
        let template = if is_bounded { "{bar:30} {percent:>3}% {wide_msg}" } else { "{spinner} {wide_msg}" };
        let bar = ProgressBar::new(BAR_LENGTH).with_style(ProgressStyle::with_template(template)?);
        let cases = cases.map(|cases| campaign.shard.share(cases));
        Ok(Self { bar, cases, time, next_log_line: LOG_INTERVAL })
    }

    fn show(&mut self, event: Event) {
        let line = match event {
            Event::Started { run, is_resumed } => {
                let verb = if is_resumed {
                    format!("Resuming after {} cases:", run.tally.cases)
                } else {
                    "Testing".into()
                };
                format!("{verb} {} with seed {}", run.plan, run.seed)
            }
            Event::NewSignature(signature) => format!("Met in {signature}"),
            Event::NewCause(record) => format!("Reduced in {}: {}", record.finding.compiler, record.cause),
            Event::Progress(run) => {
                let by_cases = self.cases.map_or(0.0, |cases| run.tally.cases as f64 / cases as f64);
                let by_time = self.time.map_or(0.0, |time| run.seconds / time.as_secs_f64());
                self.bar.set_position((by_cases.max(by_time) * BAR_LENGTH as f64) as u64);
                self.bar.set_message(run.to_string());
                if io::stderr().is_terminal() || run.seconds < self.next_log_line {
                    return;
                }
                self.next_log_line = run.seconds + LOG_INTERVAL;
                run.to_string()
            }
        };
        self.bar.suspend(|| note!("{line}"));
    }
}
