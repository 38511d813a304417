//! Lists the programs in the files and folders that `check` is given.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::dumps::{self, Program};

/// One program to check.
pub struct Item {
    pub ir: PathBuf,
    /// Code that was made from it elsewhere, to be judged in place of a compiler's.
    pub assembly: Option<PathBuf>,
    /// The code object that was made with that assembly.
    pub object: Option<PathBuf>,
    /// Whether it was found in a folder, and not named by the user.
    pub is_found: bool,
}

impl Item {
    pub fn bytes(&self) -> u64 {
        fs::metadata(&self.ir).map_or(0, |it| it.len())
    }
}

/// Each file that is named, and each program under each folder, in order. Unless the user asks for a
/// compilation, a program in Triton's cache or IREE's dump is judged on the code that lies beside it.
pub fn list(paths: &[PathBuf], assembly: Option<&Path>, compiles: bool) -> Result<Vec<Item>> {
    if assembly.is_some() && (paths.len() > 1 || paths[0].is_dir()) {
        bail!("--asm goes with one file of IR");
    }
    let mut items = Vec::new();
    for path in paths {
        if path == Path::new("-")
            || !fs::metadata(path).with_context(|| format!("cannot read {}", path.display()))?.is_dir()
        {
            items.push(Item {
                ir: path.clone(),
                assembly: assembly.map(Into::into),
                object: None,
                is_found: false,
            });
            continue;
        }
        for Program { ir, code, object } in dumps::programs(path)? {
            let [assembly, object] = [code, object].map(|path| path.filter(|_| !compiles));
            items.push(Item { ir, assembly, object, is_found: true });
        }
    }
    Ok(items)
}
