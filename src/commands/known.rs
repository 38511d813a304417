//! `wavecheck known`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use wavecheck_case::Overrides;
use wavecheck_compilers::process::Limits;
use wavecheck_judge::Judge;
use wavecheck_launch::LaunchFile;
use wavecheck_reduce::{Reproducer, instruction_count};
use wavecheck_reports::{Entry, Folder, Record, Sighting};

use crate::input::Input;
use crate::options::{CompilerArgs, trusted_compiler};
use crate::output::{Status, print};

/// Print an entry of a known-findings file for each finding
///
/// Each entry is as narrow as its finding. To let it match more, take out the facts that the fault does not need.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  wavecheck known wavecheck-out/findings/wrong-code-0123456789 >> known.txt
  wavecheck known my-reproducers/* --compiler llc-22 > known.txt")]
pub struct Args {
    /// Findings' folders. With --compiler, any folder that holds a `reduced.ll` will do.
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    compilers: CompilerArgs,
}

pub fn run(args: Args) -> Result<Status> {
    let entries = args.folders.iter().map(|folder| entry(folder, &args.compilers));
    let entries = entries.map(|entry| Ok(format!("\n{}", entry?))).collect::<Result<String>>()?;
    print(&(Entry::file_header() + &entries))?;
    Ok(Status::Clean)
}

/// From the fingerprint in the folder, unless there is none or the user names a compiler to take one with.
fn entry(folder: &Path, compilers: &CompilerArgs) -> Result<Entry> {
    let (name, path) = (std::path::absolute(folder)?, folder.join(Folder::REDUCED));
    let entry = |sighting: Sighting| {
        Entry::new(&name.file_name().unwrap_or_default().to_string_lossy(), &path.to_string_lossy(), sighting)
    };
    let (record, compiler) = match (Record::read(folder), &compilers.names[..]) {
        (Ok(record), []) if record.is_unreduced() => {
            bail!("{} was not reduced; run `wavecheck reduce --out` on it first", folder.display())
        }
        (record, []) => {
            let record = record?;
            if let Some(entry) = entry(record.sighting()) {
                return Ok(entry);
            }
            let compiler = trusted_compiler(folder, &record.finding.compiler, "--compiler")?;
            (Some(record), compiler)
        }
        (record, [compiler]) => (record.ok(), compiler.clone()),
        _ => bail!("known takes one --compiler"),
    };
    let compiler = wavecheck_compilers::open(&compiler, compilers.limits(Limits::default().time))?;
    let (input, launch) = (Input::read(&path)?, folder.join("launch.json"));
    let launch_file = launch.exists().then(|| LaunchFile::read(&launch)).transpose()?;
    let subject = input.subject(&Overrides {
        launch_file,
        compiler_options: compiler.arguments().into(),
        ..Overrides::default()
    })?;
    let judgement = Judge::new(&subject)
        .and_then(|judge| judge.judge(compiler.as_ref()))
        .map_err(|it| input.judge_error(it))?;
    let finding = record.map_or(judgement.findings.first(), |record| judgement.finding(&record.finding.key));
    let finding =
        finding.with_context(|| format!("{} shows no finding on {}", input.name, compiler.name()))?.clone();
    let instructions = instruction_count(input.module(&subject)?);
    let (fingerprint, _) =
        wavecheck_campaign::fingerprint(&Reproducer { subject, judgement }, &finding, compiler.as_ref());
    let sighting =
        Sighting { finding: &finding, cause: &finding.key, fingerprint: &fingerprint, instructions };
    Ok(entry(sighting).expect("a fingerprint names its compiler"))
}
