//! `wavecheck check`.

mod file;
mod filing;
mod inputs;
mod summary;

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::Instant;

use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressStyle};
use wavecheck_reports::{Known, Store};

use self::file::{Checked, Checker};
use self::inputs::Item;
use self::summary::Summary;
use crate::options::{BaselineArgs, CompilerArgs, JobsArgs, SubjectArgs, read_known};
use crate::output::{Status, print, print_json};

/// How many lines of progress go to a log that is not a terminal.
const LOG_LINES: usize = 20;

/// Run every oracle on each function of some programs, under each of their RUN lines
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavecheck check kernel.ll --mcpu gfx942 --compiler llc-22 --compiler 'llc-22 -O0 -global-isel'
  wavecheck check kernel.ll --compiler build/bin/llc --baseline llc-22
  wavecheck check kernel.ll --asm kernel.s --launch launch.json
  wavecheck check ~/.triton/cache
  wavecheck check llvm/test/CodeGen/AMDGPU --compiler build/bin/llc --out wavecheck-out")]
pub struct Args {
    /// Files of LLVM IR or bitcode, folders to search for them (Triton's cache and IREE's dumps too), or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Judge this assembly or code object, compiled elsewhere, instead of a compiler's
    #[arg(long, value_name = "FILE", conflicts_with_all = ["names", "passes", "baseline", "blame", "known"])]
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
    /// A file of known faults, which do not make the exit status 1. Each finding is reduced to tell.
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Reduce the findings, and write their folders and a campaign's reports here
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    jobs: JobsArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let Some(key) = &args.expect else { return Ok(check(&args)?.verdict().into()) };
    let summary = check(&args).inspect_err(|error| note!("error: {error:#}"));
    Ok(if summary.is_ok_and(|summary| summary.has_finding(key)) { Status::Clean } else { Status::Finding })
}

fn check(args: &Args) -> Result<Summary> {
    let compiles = !args.compilers.names.is_empty() || args.baseline.baseline.is_some();
    let (start, items) = (Instant::now(), inputs::list(&args.paths, args.asm.as_deref(), compiles)?);
    let known = args.known.as_deref().map(read_known).transpose()?.unwrap_or_else(Known::default);
    let store = args.out.as_deref().map(Store::create).transpose()?;
    let checker = Checker::new(args, &known, store.as_ref())?;
    let summary = match (&items[..], &args.paths[..]) {
        ([], _) => bail!("there is no IR in {}", args.paths[0].display()),
        ([item], [path])
            if !path.is_dir()
                || item.assembly.as_ref().is_some_and(|code| code.is_file() && item.ir.is_file()) =>
        {
            Summary::of_one(checker.check(item)?)
        }
        _ => Summary::of_many(check_all(&checker, &items, args.jobs.count())?),
    };
    if let Some(store) = &store {
        let page = filing::publish(&summary, &checker, store, start.elapsed())?;
        note!("Report: {}", page.display());
    }
    if args.json { print_json(summary.verdict(), summary.json()) } else { print(&summary.text()) }?;
    Ok(summary)
}

/// Checks the files on several threads, and gives their results in the files' own order.
fn check_all(checker: &Checker, items: &[Item], jobs: usize) -> Result<Vec<Checked>> {
    // The largest go first, so that no core is left with one of them at the end.
    let mut order = Vec::from_iter(0..items.len());
    order.sort_by_cached_key(|&index| Reverse(items[index].bytes()));
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} files {wide_msg}")?;
    let (bar, next) = (ProgressBar::new(items.len() as u64).with_style(style), AtomicUsize::new(0));
    let work = || -> Result<Vec<(usize, Checked)>> {
        let mut done = Vec::new();
        while let Some(&index) = order.get(next.fetch_add(1, Ordering::Relaxed)) {
            let checked = checker.check_among_many(&items[index]);
            let checked = checked.inspect_err(|_| next.store(order.len(), Ordering::Relaxed))?;
            if let Some(finding) = checked.verdicts.judgements().find_map(|it| it.findings.first()) {
                bar.suspend(|| note!("Found in {}: {}", checked.verdicts.file, finding.key));
            }
            bar.inc(1);
            bar.set_message(checked.verdicts.file.clone());
            if bar.is_hidden()
                && (bar.position() as usize).is_multiple_of((items.len() / LOG_LINES).max(LOG_LINES))
            {
                note!("{} of {} files", bar.position(), items.len());
            }
            done.push((index, checked));
        }
        Ok(done)
    };
    let parts = thread::scope(|scope| {
        let threads = Vec::from_iter((0..jobs.min(items.len())).map(|_| scope.spawn(work)));
        threads
            .into_iter()
            .map(|thread| thread.join().expect("a file's panic is caught"))
            .collect::<Result<Vec<_>>>()
    });
    bar.finish_and_clear();
    let mut all = Vec::from_iter(parts?.into_iter().flatten());
    all.sort_by_key(|&(index, _)| index);
    Ok(all.into_iter().map(|(_, checked)| checked).collect())
}
