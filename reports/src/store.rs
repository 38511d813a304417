//! A campaign's folder. Every write is atomic, so a kill at any moment leaves it whole. A finding's folder is
//! never changed once it is there, and a run's file only by that run.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::folder::{Folder, RECORD_FILE, Record, digest};
use crate::{FORMAT, Length, Plan, Report, Run};

pub(crate) const FINDINGS: &str = "findings";
pub(crate) const RUNS: &str = "runs";
/// The reports, and words that each has if wavecheck wrote it.
const REPORTS: [(&str, &str); 3] = [
    ("report.html", "<title>wavecheck report"),
    ("report.json", "\"mnemonics\""),
    ("junit.xml", "name=\"wavecheck\""),
];
/// Where files are written before they are moved into place.
const STAGING: &str = ".staging";

#[derive(Debug)]
pub struct Store {
    pub(crate) root: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot {verb} {}: {error}", path.display())]
pub struct StoreError {
    verb: &'static str,
    path: PathBuf,
    error: io::Error,
}

fn failed_to(verb: &'static str, path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |error| StoreError { verb, path: path.to_owned(), error }
}

impl Store {
    /// Opens a folder for writing, and creates it if need be.
    pub fn create(root: &Path) -> Result<Self, StoreError> {
        for (name, mark) in REPORTS {
            let path = root.join(name);
            if fs::read(&path).is_ok_and(|bytes| !String::from_utf8_lossy(&bytes).contains(mark)) {
                let error = io::Error::other("wavecheck did not write it; move it, or give another --out");
                return Err(failed_to("replace", &path)(error));
            }
        }
        for folder in [FINDINGS, RUNS, STAGING] {
            fs::create_dir_all(root.join(folder)).map_err(failed_to("create", root))?;
        }
        let store = Self { root: root.to_owned() };
        store.staging().map_err(failed_to("write to", root))?;
        Ok(store)
    }

    /// Opens a folder that `fuzz`, `reduce` or `report` wrote.
    pub fn open(root: &Path) -> Result<Self, StoreError> {
        if !root.join(FINDINGS).is_dir() {
            fs::read_dir(root.join(RUNS)).map_err(failed_to("read a campaign in", root))?;
        }
        Ok(Self { root: root.to_owned() })
    }

    /// A run with this plan and length that was interrupted, if there is one.
    pub fn unfinished_run(&self, plan: &Plan, length: Length) -> Result<Option<Run>, StoreError> {
        let is_same =
            |run: &Run| run.plan.is_like(plan) && run.plan.shard == plan.shard && run.length == length;
        Ok(self.runs()?.into_iter().flatten().find(|run| is_same(run) && !run.finished))
    }

    /// A run that has no file yet gets one of its own.
    pub fn save_run(&self, run: &mut Run) -> Result<(), StoreError> {
        let folder = self.root.join(RUNS);
        let stem = digest(&serde_json::to_string(&(&run.plan, run.seed)).expect("a plan is plain data"));
        let is_free = |name: &String| !folder.join(name).exists();
        let name = run.file.clone().or_else(|| numbered(&stem).map(|it| it + ".json").find(is_free));
        let path = folder.join(run.file.insert(name.expect("the names never end")));
        self.write_file(&path, &serde_json::to_string_pretty(run).expect("a run is plain data"))
    }

    /// Writes a report in each format, and gives the path of its page.
    pub fn save_report(&self, report: &Report) -> Result<PathBuf, StoreError> {
        let texts = [report.html(), format!("{:#}\n", report.json()), report.junit()];
        REPORTS
            .iter()
            .zip(texts)
            .try_for_each(|((name, _), text)| self.write_file(&self.root.join(name), &text))?;
        Ok(self.root.join(REPORTS[0].0))
    }

    /// Each file that is named like a run, or why it is none.
    pub(crate) fn runs(&self) -> Result<Vec<Result<Run, StoreError>>, StoreError> {
        let read = |name: String| {
            let run: Run = read_versioned(&self.root.join(RUNS).join(&name))?;
            Ok(Run { file: Some(name), ..run })
        };
        let is_run = |name: &String| {
            let stem = name.strip_suffix(".json").unwrap_or_default();
            stem.len() >= 16 && stem.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
        };
        Ok(names_in(&self.root.join(RUNS))?.into_iter().filter(is_run).map(read).collect())
    }

    pub fn finding_path(&self, name: &str) -> PathBuf {
        self.root.join(FINDINGS).join(name)
    }

    /// Writes a finding's folder unless it is there already, and gives its name.
    pub fn save_finding(&self, folder: &Folder) -> Result<String, StoreError> {
        self.add_folder(&folder.name(), folder.text(Folder::REDUCED).as_bytes(), |new| {
            folder.files.iter().try_for_each(|(name, bytes)| write_durably(&new.join(name), bytes))
        })
    }

    /// Has `fill` write a folder, unless one has this reproducer. Where another has the name, perhaps
    /// because a user has edited it, the name gets a number.
    pub(crate) fn add_folder(
        &self,
        name: &str,
        reproducer: &[u8],
        fill: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<String, StoreError> {
        let holds_it = |path: &Path| {
            fs::read(path.join(Folder::REDUCED)).is_ok_and(|it| it == reproducer)
                && Record::read(path).is_ok()
        };
        let will_do = |path: PathBuf| !path.exists() || holds_it(&path);
        let name = numbered(name).find(|name| will_do(self.finding_path(name))).expect("the names never end");
        let path = self.finding_path(&name);
        let write = || {
            let staging = self.staging()?;
            let new = staging.path().join("new");
            fs::create_dir(&new)?;
            fill(&new)?;
            // Another campaign in the same folder may have been quicker.
            fs::rename(new, &path).or_else(|error| if holds_it(&path) { Ok(()) } else { Err(error) })
        };
        if !path.exists() {
            write().map_err(failed_to("write", &path))?;
        }
        Ok(name)
    }

    fn write_file(&self, path: &Path, text: &str) -> Result<(), StoreError> {
        let write = || {
            let staging = self.staging()?;
            write_durably(&staging.path().join("file"), text.as_bytes())?;
            fs::rename(staging.path().join("file"), path)
        };
        write().map_err(failed_to("write", path))
    }

    fn staging(&self) -> io::Result<tempfile::TempDir> {
        tempfile::tempdir_in(self.root.join(STAGING))
    }
}

impl Record {
    /// Reads the record in a finding's folder.
    pub fn read(folder: &Path) -> Result<Self, StoreError> {
        read_versioned(&folder.join(RECORD_FILE))
    }
}

/// `name`, `name-2`, `name-3` and so on.
fn numbered(name: &str) -> impl Iterator<Item = String> {
    std::iter::once(name.to_owned()).chain((2u64..).map(move |number| format!("{name}-{number}")))
}

/// The names in a folder, in order. One that is not there has none.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>, StoreError> {
    let name = |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
    let mut names = match fs::read_dir(folder).and_then(|entries| entries.map(name).collect()) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        names => names.map_err(failed_to("read", folder))?,
    };
    names.sort();
    Ok(names)
}

fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mode = if path.ends_with(Folder::REPLAY) { 0o777 } else { 0o666 };
    let mut file = File::options().write(true).create_new(true).mode(mode).open(path)?;
    file.write_all(bytes)?;
    file.sync_data()
}

fn read_versioned<T: DeserializeOwned>(path: &Path) -> Result<T, StoreError> {
    let read = || {
        let value: serde_json::Value = serde_json::from_slice(&fs::read(path)?)?;
        if value["format"] != FORMAT {
            return Err(io::Error::other(format!(
                "this version reads format {FORMAT}, not {}",
                value["format"]
            )));
        }
        Ok(T::deserialize(value)?)
    };
    read().map_err(failed_to("read", path))
}
