//! Gathers the runs and findings of several campaigns' folders in one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::Path;

use crate::folder::RECORD_FILE;
use crate::store::{FINDINGS, names_in};
use crate::{Folder, Run, Store, StoreError};

/// The most missing shards that one message lists.
const MAX_LISTED_SHARDS: usize = 16;

/// What a report is made from.
#[derive(Default)]
pub struct Contents {
    pub runs: Vec<Run>,
    /// The findings' folders that no run counts, such as those of `reduce --out`.
    pub loose: BTreeSet<String>,
    /// What should have been there, and was not.
    pub gaps: Vec<String>,
}

impl Store {
    /// Copies the runs and findings of other stores into this one, and gives all of them.
    pub fn merge(&self, sources: &[Store]) -> Result<Contents, StoreError> {
        let mut contents = Contents::default();
        for source in sources {
            let is_own = fs::canonicalize(&source.root).ok() == fs::canonicalize(&self.root).ok();
            let mut renamed = BTreeMap::new();
            for name in names_in(&source.root.join(FINDINGS))? {
                let path = source.finding_path(&name);
                if path.join(RECORD_FILE).is_file() {
                    let reproducer = fs::read(path.join(Folder::REDUCED)).unwrap_or_default();
                    let copy = || self.add_folder(&name, &reproducer, |new| copy_contents(&path, new));
                    let here = if is_own { name.clone() } else { copy()? };
                    renamed.insert(name, here);
                }
            }
            for run in source.runs()? {
                let Ok(mut run) = run.map_err(|error| contents.gaps.push(error.to_string())) else {
                    continue;
                };
                let hits = std::mem::take(&mut run.tally.hits).into_iter();
                run.tally.hits =
                    hits.map(|(name, it)| (renamed.get(&name).cloned().unwrap_or(name), it)).collect();
                run.file = run.file.filter(|_| is_own);
                contents.runs.push(run);
            }
            contents.loose.extend(renamed.into_values());
        }
        contents.runs = without_repeats(std::mem::take(&mut contents.runs));
        contents.loose.retain(|name| !contents.runs.iter().any(|run| run.tally.hits.contains_key(name)));
        contents.gaps.extend(missing_shards(&contents.runs));
        let present = Vec::from_iter(self.runs()?.into_iter().flatten());
        for run in contents.runs.iter_mut().filter(|run| !present.iter().any(|other| covers(other, run))) {
            self.save_run(run)?;
        }
        Ok(contents)
    }
}

/// Whether one run judged all the cases of another, with the same results.
fn covers(longer: &Run, shorter: &Run) -> bool {
    let (long, short) = (&longer.tally, &shorter.tally);
    longer.plan.is_like(&shorter.plan)
        && (longer.plan.shard, longer.seed) == (shorter.plan.shard, shorter.seed)
        && short.hits.keys().all(|name| long.hits.contains_key(name))
        && (short.cases < long.cases || (short.cases == long.cases && short.hits.len() == long.hits.len()))
}

fn without_repeats(mut runs: Vec<Run>) -> Vec<Run> {
    runs.sort_by_key(|run| Reverse(run.tally.cases));
    let mut kept: Vec<Run> = Vec::new();
    for run in runs {
        if !kept.iter().any(|longer| covers(longer, &run)) {
            kept.push(run);
        }
    }
    kept.sort_by_key(|run| (run.seed, run.plan.shard.batch(0)));
    kept
}

fn missing_shards(runs: &[Run]) -> BTreeSet<String> {
    let message = |run: &Run| {
        let is_sibling = |other: &&Run| other.seed == run.seed && other.plan.is_like(&run.plan);
        let present = Vec::from_iter(runs.iter().filter(is_sibling).map(|other| other.plan.shard));
        let missing = run.plan.shard.all().filter(|shard| !present.contains(shard));
        let missing =
            Vec::from_iter(missing.take(MAX_LISTED_SHARDS).map(|shard| shard.to_string())).join(", ");
        (!missing.is_empty())
            .then(|| format!("the campaign with seed {} is missing shards: {missing}", run.seed))
    };
    runs.iter().filter_map(message).collect()
}

/// Copies all that is in a folder, a user's own files too.
fn copy_contents(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (path, copy) = (entry.path(), to.join(entry.file_name()));
        match entry.file_type()? {
            kind if kind.is_dir() => fs::create_dir(&copy).and_then(|()| copy_contents(&path, &copy))?,
            kind if kind.is_symlink() => std::os::unix::fs::symlink(fs::read_link(&path)?, &copy)?,
            kind if kind.is_file() => _ = fs::copy(&path, &copy)?,
            _ => {}
        }
    }
    Ok(())
}
