//! `wavecheck diff`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use wavecheck_findings::Verdict;
use wavecheck_judge::diff::Diff;

use crate::configurations::judge_each;
use crate::input::Input;
use crate::options::{CompilerArgs, SubjectArgs};
use crate::output::{Status, print, print_json};
use crate::verdicts::Setting;

/// Show what two compilers did differently
///
/// Different text is not a finding; different behaviour is. It exits 0 if behaviour agrees, even where
/// both are wrong.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavecheck diff kernel.ll --compiler llc-19 --compiler llc-22")]
pub struct Args {
    /// LLVM IR or bitcode, or - for standard input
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
    let (pair, mut diffs) = ([first.as_ref(), second.as_ref()], Vec::new());
    let verdicts =
        judge_each(&input, &args.subject.overrides(&compilers, None)?, &compilers, |subject, judge, _| {
            let diff = Diff::new(judge, pair).map_err(|error| input.judge_error(error))?;
            let sides = pair.iter().zip(&diff.sides);
            let judged = sides
                .map(|(&compiler, side)| (Setting::of(compiler, subject), side.judgement.clone()))
                .collect();
            diffs.push((subject.run_line, diff));
            Ok(judged)
        })?;
    // A fault that both have is no difference, but a RUN line that neither could take is a gap.
    let has_gap = verdicts.judged.iter().any(|(setting, _)| setting.machine.is_none());
    let verdict =
        diffs.iter().map(|(_, diff)| diff.verdict()).chain(has_gap.then_some(Verdict::Inconclusive)).max();
    let verdict = verdict.unwrap_or(Verdict::Inconclusive);
    if args.json {
        let mut fields = verdicts.json();
        let diffs = Vec::from_iter(diffs.iter().map(|(_, diff)| diff));
        (fields["diff"], fields["diffs"]) = (json!(diffs.first()), json!(diffs));
        print_json(verdict, fields)?;
    } else {
        print(&verdicts.text())?;
        for (run_line, diff) in &diffs {
            let title = run_line.filter(|_| diffs.len() > 1).map(|line| format!("The RUN line at {line}:\n"));
            print(&format!("\n{}{diff}", title.unwrap_or_default()))?;
        }
    }
    Ok(verdict.into())
}
