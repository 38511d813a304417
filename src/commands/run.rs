//! `wavecheck run`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use wavecheck_case::{Header, default_max_steps, wave_of_features};
use wavecheck_judge::alone::{self, Outcome, Tracer};

use crate::input::Input;
use crate::options::{LaunchArgs, TargetArgs};
use crate::output::{Status, print};
use crate::verdicts::{Setting, Verdicts};

/// How many of a buffer's changed dwords are shown.
const SHOWN_DWORDS: usize = 8;
/// The emulator's default budget, as a multiple of the interpreter's.
const INSTRUCTIONS_PER_IR_STEP: u64 = 10;

/// Execute a kernel, and compare its buffers with the launch file's `expect`
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavecheck run kernel.s --launch launch.json
  wavecheck run kernel.ll --mcpu gfx942 --trace")]
pub struct Args {
    /// Assembly to emulate or LLVM IR to interpret, or - for standard input
    #[arg(value_name = "FILE.s|FILE.ll")]
    file: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    launch: LaunchArgs,
    /// Print each instruction to standard error as it runs
    #[arg(long)]
    trace: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let input = Input::read(&args.file)?;
    let overrides = args.launch.overrides(&args.target)?;
    let launch_file = &overrides.launch_file;
    let has_expectations = launch_file.as_ref().is_some_and(|file| !file.expect.is_empty());
    let mut trace = io::BufWriter::new(io::stderr());
    // The verdict still matters when nobody reads the trace any more.
    let mut write_line = |line: &str| _ = writeln!(trace, "{line}");
    let tracer: Tracer = if args.trace { Some(&mut write_line) } else { None };

    let (machine, outcome) = if is_ir(&args.file, &input.text) {
        let subject = input.subject(&overrides)?;
        (subject.machine, alone::run_ir(&input.name, &subject, tracer))
    } else {
        let in_launch =
            launch_file.as_ref().and_then(|file| file.mcpu.as_deref()).map(str::parse).transpose()?;
        let assembly = input.assembly(args.target.mcpu.or(in_launch))?;
        let machine = assembly.machine;
        if wave_of_features(&overrides.features.join(",")).is_some_and(|wave| wave != machine.wave) {
            bail!("{} is for waves of {} lanes, which --mattr cannot change", input.name, machine.lanes());
        }
        let default_steps = INSTRUCTIONS_PER_IR_STEP * default_max_steps(launch_file.is_some());
        let max_steps = args.launch.max_steps.unwrap_or(default_steps);
        let shape = Header { grid: overrides.grid, block: overrides.block, ..Header::default() };
        (
            machine,
            alone::run_assembly(&input.name, &assembly, (launch_file.as_ref(), &shape), max_steps, tracer),
        )
    };
    drop(trace);
    let outcome = outcome.map_err(|error| input.judge_error(error))?;
    let changes = if has_expectations || args.json { String::new() } else { changes(&outcome) };
    let judged = vec![(Setting::of_file(&input.name, machine), outcome.judgement)];
    let status = Verdicts { file: input.name, judged, compares: false }.print(args.json)?;
    print(&changes)?;
    Ok(status)
}

/// By the file's extension or, without a known one, by whether it defines a function as IR does.
fn is_ir(path: &std::path::Path, text: &str) -> bool {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("ll") => true,
        Some("s") => false,
        _ => text.lines().any(|line| line.trim_start().starts_with("define ")),
    }
}

/// The start of what the kernel wrote to each buffer, for when there is nothing to compare it with.
fn changes(outcome: &Outcome) -> String {
    let Some((launch, observed)) = &outcome.result else { return String::new() };
    let lines = observed.buffers.iter().zip(launch.buffers()).filter_map(|(buffer, (_, before))| {
        let mut changed =
            (0..).zip(buffer.bytes.chunks(4).zip(before.chunks(4))).filter(|(_, (new, old))| new != old);
        let first: usize = changed.next()?.0;
        let hex = |dword: &[u8]| dword.iter().rev().map(|byte| format!("{byte:02x}")).collect::<String>();
        let shown: Vec<_> = buffer.bytes.chunks(4).skip(first).take(SHOWN_DWORDS).map(hex).collect();
        let (memory, count) = (launch.describe(buffer.arg), changed.count() + 1);
        Some(format!("  {memory}: {count} dwords changed; from byte {}: {}\n", 4 * first, shown.join(" ")))
    });
    lines.collect()
}
