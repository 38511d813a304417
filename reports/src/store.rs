//! A campaign's folder. Every write is atomic, so a kill at any moment leaves it whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::folder::{Folder, RECORD_FILE, Record, digest};
use crate::{FORMAT, Plan, Run};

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

    /// The stored run with this plan, if there is one.
    pub fn run(&self, plan: &Plan) -> Result<Option<Run>, StoreError> {
        let path = self.run_path(plan);
        path.exists().then(|| read_versioned(&path)).transpose()
    }

    pub fn save_run(&self, run: &Run) -> Result<(), StoreError> {
        let path = self.run_path(&run.plan);
        let write = || {
            let staging = self.staging()?;
            write_durably(&staging.path().join("run"), &serde_json::to_vec_pretty(run)?)?;
            fs::rename(staging.path().join("run"), &path)
        };
        write().map_err(failed_to("write", &path))
    }

    pub fn finding_path(&self, name: &str) -> PathBuf {
        self.root.join(FINDINGS).join(name)
    }

    pub fn record(&self, name: &str) -> Result<Record, StoreError> {
        Record::read(&self.finding_path(name))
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

    fn run_path(&self, plan: &Plan) -> PathBuf {
        let plan = serde_json::to_string(plan).expect("a plan is plain data");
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
