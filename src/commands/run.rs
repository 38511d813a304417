//! `wavecheck run`.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use wavecheck_case::{Header, default_max_steps, wave_of_features};
use wavecheck_judge::alone::{self, Outcome, Tracer};
use wavecheck_launch::{LaunchFile, saved_buffers};

use crate::code::Code;
use crate::options::{LaunchArgs, TargetArgs};
use crate::output::{Status, print};
use crate::triton;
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
  wavecheck run kernel.hsaco --launch launch.json --save results
  wavecheck run kernel.ll --mcpu gfx942 --trace")]
pub struct Args {
    /// Assembly or a code object to emulate, LLVM IR or bitcode to interpret, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    launch: LaunchArgs,
    /// Print each instruction to standard error as it runs
    #[arg(long)]
    trace: bool,
    /// Write each buffer here, as it was before and after: as .npy if the launch file tells its type, else raw
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let (code, mut overrides) = (Code::read(&args.file)?, args.launch.overrides(&args.target)?);
    let metadata = triton::Metadata::beside(&args.file)?;
    metadata.iter().for_each(|metadata| metadata.complete(&mut overrides));
    let launch_file = &overrides.launch_file;
    let is_ir = matches!(&code, Code::Text(input) if is_ir(&args.file, &input.text));
    let in_launch =
        launch_file.as_ref().and_then(|file| file.mcpu.as_deref()).filter(|_| args.target.mcpu.is_none());
    let target = args.target.mcpu.or(in_launch.map(str::parse).transpose()?);
    let kernel = launch_file.as_ref().map(|file| file.spec.kernel.as_str());
    let input = code.into_one(target.map(Into::into), kernel.as_slice())?;
    let has_expectations = launch_file.as_ref().is_some_and(|file| !file.expect.is_empty());
    let mut trace = io::BufWriter::new(io::stderr());
    // The verdict still matters when nobody reads the trace any more.
    let mut write_line = |line: &str| _ = writeln!(trace, "{line}");
    let tracer: Tracer = if args.trace { Some(&mut write_line) } else { None };

    let (machine, outcome) = if is_ir {
        let subject = input.subject(&overrides)?;
        (subject.machine, alone::run_ir(&input.name, &subject, tracer))
    } else {
        let assembly = input.assembly(target)?;
        let machine = assembly.machine;
        if wave_of_features(&overrides.features.join(",")).is_some_and(|wave| wave != machine.wave) {
            bail!("{} is for waves of {} lanes, which --mattr cannot change", input.name, machine.lanes());
        }
        let default_steps = INSTRUCTIONS_PER_IR_STEP * default_max_steps(launch_file.is_some());
        let max_steps = args.launch.max_steps.unwrap_or(default_steps);
        let shape =
            Header { grid: overrides.grid, block: overrides.block, lds: overrides.lds, ..Header::default() };
        (
            machine,
            alone::run_assembly(
                &input.name,
                (&input.text, &assembly),
                (launch_file.as_ref(), &shape, metadata.and_then(|it| it.cluster())),
                max_steps,
                tracer,
            ),
        )
    };
    drop(trace);
    let outcome = outcome.map_err(|error| input.judge_error(error))?;
    args.save.iter().try_for_each(|folder| save(folder, &outcome, launch_file.as_ref()))?;
    let changes = if has_expectations || args.json { String::new() } else { changes(&outcome) };
    let judged = vec![(Setting::of_file(&input.name, machine), outcome.judgement)];
    let status = Verdicts { file: input.name, judged, compares: false }.print(args.json)?;
    print(&changes)?;
    Ok(status)
}

/// By the file's extension or, without a known one, by whether it defines a function as IR does.
fn is_ir(path: &Path, text: &str) -> bool {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("ll") => true,
        Some("s") => false,
        _ => text.lines().any(|line| line.trim_start().starts_with("define ")),
    }
}

fn save(folder: &Path, outcome: &Outcome, launch_file: Option<&LaunchFile>) -> Result<()> {
    let Some((launch, observed)) = &outcome.result else {
        note!("warning: no launch ran to its end, so nothing is saved in {}", folder.display());
        return Ok(());
    };
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let files = saved_buffers(launch, observed, launch_file);
    let inputs = Vec::from_iter(launch_file.iter().flat_map(|file| &file.paths).flat_map(fs::canonicalize));
    let is_input = |path: &PathBuf| fs::canonicalize(path).is_ok_and(|path| inputs.contains(&path));
    if let Some(path) = files.iter().map(|(name, _)| folder.join(name)).find(is_input) {
        bail!("--save would overwrite {}, which the launch file reads", path.display());
    }
    files.into_iter().try_for_each(|(name, bytes)| {
        let path = folder.join(name);
        fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))
    })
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
