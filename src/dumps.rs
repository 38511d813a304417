//! Finds the programs in a folder, each with the code that its front end made of it.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use crate::triton;

/// The ends of the names that IREE gives a dispatch's IR before its optimisation, and after.
const IREE_LINKED: &str = ".linked.ll";
const IREE_OPTIMIZED: &str = ".optimized.ll";
/// How IREE's assembly starts, whatever it has been renamed to.
const IREE_ASSEMBLY: &[u8] = b"; To reproduce the .rocmasm";

pub struct Program {
    pub ir: PathBuf,
    /// Assembly, or else a code object.
    pub code: Option<PathBuf>,
    /// The code object that goes with that assembly.
    pub object: Option<PathBuf>,
}

/// The programs under a folder, in order.
pub fn programs(folder: &Path) -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        programs.extend(Some(entry?.into_path()).filter(|path| path.is_file()).and_then(program));
    }
    Ok(programs)
}

/// The program that a file stands for. A kernel that lacks one of its files still counts, so that it is not
/// passed over in silence.
fn program(path: PathBuf) -> Option<Program> {
    let name = path.file_name()?.to_string_lossy().into_owned();
    let has = |extension| path.with_extension(extension).is_file();
    match path.extension().and_then(OsStr::to_str)? {
        // The cache may hold kernels for NVIDIA's GPUs too.
        triton::IR if has("ptx") || has("cubin") => None,
        triton::IR => Some(compiled(path.with_extension(triton::ASSEMBLY), path)),
        triton::OBJECT if has(triton::METADATA) && !has(triton::IR) => {
            Some(compiled(path.with_extension(triton::ASSEMBLY), path.with_extension(triton::IR)))
        }
        "ll" | "bc" => match (name.strip_suffix(IREE_LINKED), name.strip_suffix(IREE_OPTIMIZED)) {
            (Some(stem), _) if path.with_file_name(format!("{stem}{IREE_OPTIMIZED}")).is_file() => None,
            (_, Some(stem)) => Some(compiled(path.with_file_name(format!("{stem}.rocmasm")), path)),
            _ if starts_with(&path.with_extension("s"), IREE_ASSEMBLY) => {
                Some(compiled(path.with_extension("s"), path))
            }
            _ => Some(Program { ir: path, code: None, object: None }),
        },
        _ => None,
    }
}

fn compiled(assembly: PathBuf, ir: PathBuf) -> Program {
    match Some(assembly.with_extension("hsaco")).filter(|object| object.is_file()) {
        Some(object) if !assembly.is_file() => Program { ir, code: Some(object), object: None },
        object => Program { ir, code: Some(assembly), object },
    }
}

fn starts_with(path: &Path, start: &[u8]) -> bool {
    let mut bytes = vec![0; start.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut bytes)).is_ok()
        && bytes == start
}
