//! `wavecheck compile`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};
use wavecheck_codegen::{Error, ErrorKind, Options, Output, PinMode, compile};
use wavecheck_findings::Verdict;

use crate::input::Input;
use crate::options::TargetArgs;
use crate::output::{OutputArgs, Status, print_json};

/// Compile with the embedded back end, as llc would
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavecheck compile kernel.ll -mcpu=gfx942 --remarks -o kernel.s")]
pub struct Args {
    /// LLVM IR text, or - for standard input
    #[arg(value_name = "FILE.ll", default_value = "-")]
    file: PathBuf,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    output: OutputArgs,
    /// Whether pins are demands, preferences or ignored
    #[arg(long, value_name = "MODE", default_value = "hard")]
    pins: Pins,
    /// Print each pin's fate and its reason, and the totals, to standard error
    #[arg(long)]
    remarks: bool,
    /// Let inline asm name v256 to v1023, on gfx1250
    #[arg(long)]
    high_vgprs: bool,
    /// Print one JSON object with the remarks and, unless -o names a file, the assembly
    #[arg(long)]
    json: bool,
    /// Accepted as by llc; there is only one level
    #[arg(short = 'O', value_name = "LEVEL", hide = true)]
    _level: Option<u8>,
    /// Accepted as by llc
    #[arg(long = "verify-machineinstrs", hide = true)]
    _verify: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Pins {
    Hard,
    Hint,
    Off,
}

pub fn run(args: Args) -> Result<Status> {
    let input = Input::read(&args.file)?;
    let subject = input.subject(&args.target.overrides())?;
    let mut module = input.module(&subject)?.clone();
    module.triple = Some(subject.triple.clone());
    let pins = match args.pins {
        Pins::Hard => PinMode::Hard,
        Pins::Hint => PinMode::Hint,
        Pins::Off => PinMode::Off,
    };
    let output = match compile(
        &module,
        &Options { pins, high_vgprs: args.high_vgprs, ..Options::new(subject.machine) },
    ) {
        Ok(output) => output,
        Err(error) => return refuse(&input, error, args.json),
    };
    output.warnings.iter().for_each(|warning| note!("{}: warning: {warning}", input.name));
    if args.remarks {
        let pins = output.pins.iter().map(ToString::to_string);
        let totals: Vec<_> = totals(&output).map(|(outcome, count)| format!("{count} {outcome}")).collect();
        let summary = format!("{} pins: {}", output.pins.len(), totals.join(", "));
        pins.chain(output.remarks.iter().cloned())
            .chain([summary])
            .for_each(|remark| note!("{}: remark: {remark}", input.name));
    }
    let goes_in_json = args.json && args.output.file().is_none();
    if !goes_in_json {
        args.output.write(&output.assembly)?;
    }
    if args.json {
        print_json(Verdict::Clean, json(&output, goes_in_json))?;
    }
    Ok(Status::Clean)
}

/// Reports why the back end declined. Only a feature that it lacks is inconclusive.
pub fn refuse(input: &Input, error: Error, as_json: bool) -> Result<Status> {
    let verdict = if error.kind == ErrorKind::Unsupported { Verdict::Inconclusive } else { Verdict::Finding };
    let line = error.line.unwrap_or(0);
    let message = Error { line: None, ..error }.to_string();
    note!("error: {}", input.error_at(line, None, &message));
    if as_json {
        print_json(verdict, json!({ "findings": [], "error": message, "line": line }))?;
    }
    Ok(verdict.into())
}

fn totals(output: &Output) -> impl Iterator<Item = (&'static str, usize)> {
    let count = |outcome| output.pins.iter().filter(|pin| pin.fate.outcome() == outcome).count();
    ["honoured", "declined", "ignored"].into_iter().map(move |outcome| (outcome, count(outcome)))
}

fn json(output: &Output, with_assembly: bool) -> Value {
    let pins = output.pins.iter().map(|pin| {
        json!({ "line": pin.line, "registers": pin.requested.to_string(), "fate": pin.fate.outcome(), "reason": pin.fate.to_string() })
    });
    json!({
        "findings": [],
        "warnings": output.warnings,
        "remarks": output.remarks,
        "pins": Value::from_iter(pins),
        "totals": Value::from_iter(totals(output)),
        "assembly": with_assembly.then_some(&output.assembly),
    })
}
