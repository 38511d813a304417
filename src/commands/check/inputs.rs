//! Lists the programs in the files and folders that `check` is given.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use walkdir::WalkDir;

/// One program to check.
pub struct Item {
    pub ir: PathBuf,
    /// Code that was made from it elsewhere, to be judged in place of a compiler's.
    pub assembly: Option<PathBuf>,
    /// Whether it was found in a folder, and not named by the user.
    pub is_found: bool,
}

impl Item {
    pub fn bytes(&self) -> u64 {
        fs::metadata(&self.ir).map_or(0, |it| it.len())
    }
}

/// Each file that is named, and each `.ll` file under each folder, in order.
pub fn list(paths: &[PathBuf], assembly: Option<&Path>) -> Result<Vec<Item>> {
    if assembly.is_some() && (paths.len() > 1 || paths[0].is_dir()) {
        bail!("--asm goes with one file of IR");
    }
    let mut items = Vec::new();
    for path in paths {
        if path == Path::new("-")
            || !fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?.is_dir()
        {
            items.push(Item { ir: path.clone(), assembly: assembly.map(Into::into), is_found: false });
            continue;
        }
        for entry in WalkDir::new(path).sort_by_file_name() {
            let ir = entry?.into_path();
            if ir.extension().is_some_and(|it| it == "ll") && ir.is_file() {
                items.push(Item { ir, assembly: None, is_found: true });
            }
        }
    }
    Ok(items)
}
