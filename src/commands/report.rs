//! `wavecheck report`.

use std::path::PathBuf;

use anyhow::Result;
use wavecheck_reports::{Contents, Known, Report, Store};

use crate::options::read_known;
use crate::output::{Status, print};

/// Merge campaigns, and render them as HTML, JSON and JUnit
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavecheck report shard-* --out merged --known known.txt")]
pub struct Args {
    /// Folders that `fuzz` or `reduce --out` wrote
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
    /// A file of known faults, which do not make the exit status 1; `wavecheck known` writes its entries
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl ReportArgs {
    pub fn known(&self) -> Result<Known> {
        self.known.as_deref().map_or_else(|| Ok(Known::default()), read_known)
    }

    /// Renders the report on these runs into their store, and prints it.
    pub fn publish(&self, contents: Contents, store: &Store, known: &Known) -> Result<Status> {
        let report = Report::new(contents, store, known);
        let page = store.save_report(&report)?;
        print(&if self.json {
            format!("{:#}\n", report.json())
        } else {
            let remarks = String::from_iter(report.remarks().map(|line| line + "\n"));
            format!("{report}Report: {}\n{remarks}", page.display())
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
