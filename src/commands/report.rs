//! `wavecheck report`.

use std::path::PathBuf;

use anyhow::Result;
use wavecheck_reports::{Known, Report, Run, Store};

use crate::input::Input;
use crate::output::{Status, print};

/// Merge campaigns, and render them as HTML, JSON and JUnit
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavecheck report shard-* --out merged --known known.txt")]
pub struct Args {
    /// Folders that `fuzz` wrote
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Where the merged campaign goes [default: the only DIR, else wavecheck-out]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
}

#[derive(clap::Args)]
pub struct ReportArgs {
    /// A file of accepted causes, one on each line, which do not make the exit status 1
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl ReportArgs {
    pub fn known(&self) -> Result<Known> {
        let Some(file) = self.known.as_deref().map(Input::read).transpose()? else {
            return Ok(Known::default());
        };
        Known::parse(&file.text).map_err(|error| file.error_at(1, None, &error.to_string()))
    }

    /// Renders the report on these runs into their store, and prints it.
    pub fn publish(&self, runs: Vec<Run>, store: &Store, known: &Known) -> Result<Status> {
        let report = Report::new(runs, store, known)?;
        let page = store.save_report(&report)?;
        print(&if self.json {
            format!("{:#}\n", report.json())
        } else {
            format!("{report}Report: {}\n", page.display())
        })?;
        Ok(report.verdict().into())
    }
}

pub fn run(args: Args) -> Result<Status> {
    let known = args.report.known()?;
    let sources = args.folders.iter().map(|folder| Store::open(folder)).collect::<Result<Vec<_>, _>>()?;
    let store = Store::create(&match (args.out, &args.folders[..]) {
        (Some(out), _) => out,
        (None, [only]) => only.clone(),
        (None, _) => super::fuzz::DEFAULT_OUT.into(),
    })?;
    args.report.publish(store.merge(&sources)?, &store, &known)
}
