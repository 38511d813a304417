//! Prints results, as text or as JSON, and chooses the exit status.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use wavecheck_judge::{Judgement, Verdict};
use wavecheck_reports::FORMAT;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Clean = 0,
    Finding = 1,
    BadInput = 2,
    /// The status that `git bisect run` skips.
    Inconclusive = 125,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Clean => Self::Clean,
            Verdict::Finding => Self::Finding,
            Verdict::Inconclusive => Self::Inconclusive,
        }
    }
}

#[derive(clap::Args)]
pub struct OutputArgs {
    /// Where to write [default: standard output]
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    path: Option<PathBuf>,
}

impl OutputArgs {
    /// The file to write, unless that is standard output.
    pub fn file(&self) -> Option<&Path> {
        self.path.as_deref().filter(|path| *path != Path::new("-"))
    }

    pub fn write(&self, text: &str) -> Result<()> {
        match self.file() {
            Some(path) => fs::write(path, text).with_context(|| format!("cannot write {}", path.display())),
            None => print(text),
        }
    }
}

pub fn print(text: &str) -> Result<()> {
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// Prints the one object of `--json`: `fields`, with the format's version and the verdict.
pub fn print_json(verdict: Verdict, mut fields: Value) -> Result<()> {
    fields["format"] = FORMAT.into();
    fields["verdict"] = json!(verdict);
    print(&format!("{fields:#}\n"))
}

/// Judgements of one file, each with words for what was judged.
pub struct Verdicts(pub Vec<(String, Judgement)>);

impl Verdicts {
    pub fn verdict(&self) -> Verdict {
        self.0.iter().map(|(_, judgement)| judgement.verdict()).max().unwrap_or(Verdict::Inconclusive)
    }

    /// The fields that every `--json` object has.
    pub fn json(&self) -> Value {
        let judgements = || self.0.iter().map(|(_, judgement)| judgement);
        json!({
            "findings": judgements().flat_map(|it| &it.findings).collect::<Vec<_>>(),
            "reasons": judgements().flat_map(|it| &it.doubts).collect::<Vec<_>>(),
            "remarks": judgements().flat_map(|it| &it.remarks).collect::<Vec<_>>(),
        })
    }

    pub fn text(&self) -> String {
        let mut lines = Vec::new();
        for (what, judgement) in &self.0 {
            if judgement.findings.is_empty() {
                lines.push(format!("{}: {what}", judgement.verdict()));
            }
            for finding in &judgement.findings {
                lines.extend([format!("{}: {what}", finding.kind), format!("  {}", finding.message)]);
                lines.extend(finding.evidence.details.iter().map(|detail| format!("    {detail}")));
                lines.extend((finding.key != finding.kind.name()).then(|| format!("  key: {}", finding.key)));
            }
            let prefix = if judgement.findings.is_empty() { "" } else { "not fully judged: " };
            lines.extend(judgement.doubts.iter().map(|doubt| format!("  {prefix}{doubt}")));
            lines.extend(judgement.remarks.iter().map(|remark| format!("  note: {remark}")));
        }
        lines.join("\n") + "\n"
    }

    pub fn print(&self, as_json: bool) -> Result<Status> {
        if as_json { print_json(self.verdict(), self.json()) } else { print(&self.text()) }?;
        Ok(self.verdict().into())
    }
}
