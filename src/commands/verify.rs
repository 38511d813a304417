//! `wavecheck verify`.

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use wavecheck_findings::Judgement;
use wavecheck_isa::Target;
use wavecheck_judge::alone::{self, Group, Source};

use crate::code::Code;
use crate::output::{Status, print, print_json};
use crate::verdicts::{Setting, Verdicts};

/// How many of a rule's reports the text shows, unless it is asked for all.
const SHOWN_REPORTS: usize = 3;

/// Run the static checks on compiled code: liveness, calling convention, resources, waits and hazards
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  llc -mcpu=gfx942 < kernel.ll | wavecheck verify -
  wavecheck verify kernel.hsaco")]
pub struct Args {
    /// AMDGPU assembly, a code object or an offload bundle, or - for standard input
    file: PathBuf,
    /// The processor, such as gfx942 [default: the file's own]
    #[arg(long, value_name = "CPU")]
    mcpu: Option<Target>,
    /// Show every report, and not the first few of each rule
    #[arg(long)]
    all: bool,
    /// Print one JSON object, with every report
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<Status> {
    let mut verdicts = Verdicts { file: String::new(), judged: Vec::new(), compares: false };
    let (mut text, mut rules) = (String::new(), Vec::new());
    for input in Code::read(&args.file)?.into_all(args.mcpu)? {
        let assembly = input.assembly(args.mcpu)?;
        let (judgement, groups) = alone::verify(&input.name, (&input.text, &assembly));
        let setting = Setting::of_file(&input.name, assembly.machine);
        for group in &groups {
            write_group(&mut text, &setting, group, if args.all { usize::MAX } else { SHOWN_REPORTS })?;
            let (Source::Guide(place) | Source::Llvm(place)) = &group.source;
            rules.push(json!({
                "rule": group.rule,
                "mcpu": assembly.machine.target.name(),
                "is_finding": group.is_finding,
                "count": group.reports.len(),
                "source": if matches!(group.source, Source::Guide(_)) { "guide" } else { "llvm" },
                "citation": place,
            }));
        }
        verdicts.file = input.name;
        verdicts.judged.push((setting, judgement));
    }
    let verdict = verdicts.verdict();
    if args.json {
        let mut fields = verdicts.json();
        fields["rules"] = rules.into();
        print_json(verdict, fields)?;
    } else {
        // The groups have said all that the findings and remarks would.
        for (_, Judgement { findings, remarks, .. }) in &mut verdicts.judged {
            (*findings, *remarks) = Default::default();
        }
        print(&(text + &verdicts.text()))?;
    }
    Ok(verdict.into())
}

fn write_group(out: &mut String, setting: &Setting, group: &Group, shown: usize) -> std::fmt::Result {
    let (count, kind) =
        (group.reports.len(), if group.is_finding { group.rule.kind().name() } else { "note" });
    let plural = if count == 1 { "" } else { "s" };
    writeln!(out, "{kind}: {setting}: {count} report{plural} of {}, from {}", group.rule, group.source)?;
    for (function, message) in group.reports.iter().take(shown) {
        writeln!(out, "  {}{message}", function.as_ref().map_or(String::new(), |name| format!("@{name}: ")))?;
    }
    if count > shown { writeln!(out, "  and {} more", count - shown) } else { Ok(()) }
}
