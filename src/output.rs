//! Prints results, as text or as JSON, and chooses the exit status.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};
use wavecheck_findings::Verdict;
use wavecheck_reports::FORMAT;

/// Prints a line to standard error. Unlike `eprintln!`, it goes on if that is closed or full.
macro_rules! note {
    ($($line:tt)*) => {
        _ = std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{}\n", format_args!($($line)*)))
    };
}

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

    /// Fails as [`Self::write`] would, without changing the file.
    pub fn check(&self) -> Result<()> {
        let Some(path) = self.file() else { return Ok(()) };
        let opened = match path.exists() {
            true => fs::File::options().append(true).open(path),
            false => tempfile::tempfile_in(std::path::absolute(path)?.with_file_name("")),
        };
        opened.map(drop).with_context(|| format!("cannot write {}", path.display()))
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
