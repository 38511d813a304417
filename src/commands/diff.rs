//! `wavecheck diff`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use wavecheck_judge::Judge;
use wavecheck_judge::diff::Diff;

use crate::input::Input;
use crate::options::{CompilerArgs, SubjectArgs};
use crate::output::{Status, Verdicts, print, print_json};

/// Show what two compilers did differently
///
/// Different text is not a finding; different behaviour is.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavecheck diff kernel.ll --compiler llc-19 --compiler llc-22")]
pub struct Args {
    /// LLVM IR text, or - for standard input
    #[arg(value_name = "FILE.ll")]
    file: PathBuf,
    #[command(flatten)]
    compilers: CompilerArgs,
    #[command(flatten)]
    subject: SubjectArgs,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let compilers = args.compilers.open()?;
    let [first, second] = &compilers[..] else { bail!("diff takes exactly two --compiler options") };
    let input = Input::read(&args.file)?;
    let subject = args.subject.subject(&input, &compilers, None)?;
    let diff = Judge::new(&subject).and_then(|judge| Diff::new(&judge, [first.as_ref(), second.as_ref()]));
    let diff = diff.map_err(|error| input.judge_error(error))?;
    let sides = diff
        .sides
        .iter()
        .map(|side| (format!("{} on {}", side.compiler, subject.machine), side.judgement.clone()));
    let verdicts = Verdicts(sides.collect());
    if args.json {
        let mut fields = verdicts.json();
        fields["diff"] = json!(diff);
        print_json(verdicts.verdict(), fields)?;
    } else {
        print(&format!("{}\n{diff}", verdicts.text()))?;
    }
    Ok(verdicts.verdict().into())
}
