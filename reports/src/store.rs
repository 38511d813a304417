//! A campaign's folder. Every write is atomic, so a kill at any moment leaves it whole.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::folder::{Folder, RECORD_FILE, Record, digest};
use crate::{FORMAT, Length, Plan, Report, Run};

const FINDINGS: &str = "findings";
const RUNS: &str = "runs";
/// Where files are written before they are moved into place.
const STAGING: &str = ".staging";

#[derive(Debug)]
pub struct Store {
    root: PathBuf,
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
        for folder in [FINDINGS, RUNS, STAGING] {
            fs::create_dir_all(root.join(folder)).map_err(failed_to("create", root))?;
        }
        Ok(Self { root: root.to_owned() })
    }

    /// Opens a folder that a campaign wrote.
    pub fn open(root: &Path) -> Result<Self, StoreError> {
        files_in(&root.join(RUNS))?;
        Ok(Self { root: root.to_owned() })
    }

    /// A run with this plan and length that was interrupted, if there is one.
    pub fn unfinished_run(&self, plan: &Plan, length: Length) -> Result<Option<Run>, StoreError> {
        Ok(self.runs()?.into_iter().find(|run| run.plan == *plan && run.length == length && !run.finished))
    }

    pub fn save_run(&self, run: &Run) -> Result<(), StoreError> {
        self.write_file(&self.run_path(run), &serde_json::to_string_pretty(run).expect("a run is plain data"))
    }

    /// Writes a report in each format, and gives the path of its page.
    pub fn save_report(&self, report: &Report) -> Result<PathBuf, StoreError> {
        let page = self.root.join("report.html");
        self.write_file(&page, &report.html())?;
        self.write_file(&self.root.join("report.json"), &format!("{:#}\n", report.json()))?;
        self.write_file(&self.root.join("junit.xml"), &report.junit())?;
        Ok(page)
    }

    /// Copies other stores' runs into this one, with the smallest reproducer of each cause.
    pub fn merge(&self, sources: &[Store]) -> Result<Vec<Run>, StoreError> {
        let mut runs: Vec<Run> = Vec::new();
        let mut best: BTreeMap<String, ((usize, u64), &Store)> = BTreeMap::new();
        for source in sources {
            for run in source.runs()? {
                if runs.iter().any(|other| (&other.plan, other.seed) == (&run.plan, run.seed)) {
                    continue;
                }
                for (name, hits) in &run.tally.hits {
                    let best = best.entry(name.clone()).or_insert((hits.smallest, source));
                    *best = std::cmp::min_by_key(*best, (hits.smallest, source), |(size, _)| *size);
                }
                runs.push(run);
            }
        }
        for (name, (_, source)) in best.into_iter().filter(|(_, (_, source))| source.root != self.root) {
            self.save_finding(&source.finding(&name)?)?;
        }
        runs.iter().try_for_each(|run| self.save_run(run))?;
        Ok(runs)
    }

    fn runs(&self) -> Result<Vec<Run>, StoreError> {
        files_in(&self.root.join(RUNS))?.iter().map(|path| read_versioned(path)).collect()
    }

    pub fn finding_path(&self, name: &str) -> PathBuf {
        self.root.join(FINDINGS).join(name)
    }

    pub(crate) fn finding(&self, name: &str) -> Result<Folder, StoreError> {
        let path = self.finding_path(name);
        let read = |file: PathBuf| {
            let bytes = fs::read(&file).map_err(failed_to("read", &file))?;
            Ok((file.file_name().unwrap_or_default().to_string_lossy().into_owned(), bytes))
        };
        Ok(Folder {
            record: Record::read(&path)?,
            files: files_in(&path)?.into_iter().map(read).collect::<Result<_, _>>()?,
        })
    }

    /// Writes a finding's folder, in place of any with the same cause and compiler.
    pub fn save_finding(&self, folder: &Folder) -> Result<(), StoreError> {
        let path = self.finding_path(&folder.record.folder_name());
        let write = || {
            let staging = self.staging()?;
            let (new, old) = (staging.path().join("new"), staging.path().join("old"));
            fs::create_dir(&new)?;
            folder.files.iter().try_for_each(|(name, bytes)| write_durably(&new.join(name), bytes))?;
            // A kill between these two moves is mended on resuming, when the case is judged again.
            if path.exists() {
                fs::rename(&path, old)?;
            }
            fs::rename(new, &path)
        };
        write().map_err(failed_to("write", &path))
    }

    fn write_file(&self, path: &Path, text: &str) -> Result<(), StoreError> {
        let write = || {
            let staging = self.staging()?;
            write_durably(&staging.path().join("file"), text.as_bytes())?;
            fs::rename(staging.path().join("file"), path)
        };
        write().map_err(failed_to("write", path))
    }

    fn run_path(&self, run: &Run) -> PathBuf {
        let plan = serde_json::to_string(&(&run.plan, run.seed)).expect("a plan is plain data");
        self.root.join(RUNS).join(format!("{}.json", digest(&plan)))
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

/// The files in a folder, in order of name.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>, StoreError> {
    let list = || fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>();
    let mut paths = list().map_err(failed_to("read", folder))?;
    paths.retain(|path| path.is_file());
    paths.sort();
    Ok(paths)
}

fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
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
