//! The files that a compiler's command line names.

use std::fs::File;
use std::hash::Hasher;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustc_hash::FxHasher;

/// A digest of a command line in which each file stands for its contents, not its path. LLVM's shared
/// libraries count too, since a patch may change only those.
pub(super) fn identify(words: &[String]) -> String {
    let program = which::which(&words[0]).unwrap_or_else(|_| PathBuf::from(&words[0]));
    let libraries = shared_libraries(&program);
    let mut hasher = FxHasher::default();
    for word in [program].into_iter().chain(words[1..].iter().map(PathBuf::from)).chain(libraries) {
        let Some(file) = word.is_file().then(|| File::open(&word).ok()).flatten() else {
            hasher.write(word.as_os_str().as_encoded_bytes());
            continue;
        };
        let mut reader = BufReader::with_capacity(1 << 20, file);
        while let Ok(bytes @ [_, ..]) = reader.fill_buf() {
            let length = bytes.len();
            hasher.write(bytes);
            reader.consume(length);
        }
    }
    format!("{:016x}", hasher.finish())
}

/// Those of LLVM that a program loads. Each line of `ldd` is `NAME => PATH (ADDRESS)`.
pub(super) fn shared_libraries(program: &Path) -> Vec<PathBuf> {
    let listing = Command::new("ldd").arg(program).output().map(|it| it.stdout).unwrap_or_default();
    let path = |line: &str| Some(PathBuf::from(line.split_once(" => ")?.1.rsplit_once(" (")?.0));
    String::from_utf8_lossy(&listing)
        .lines()
        .filter(|line| line.contains("libLLVM"))
        .filter_map(path)
        .collect()
}

/// The same command line, to be run from any folder.
pub(super) fn with_absolute_paths(command_line: &str) -> String {
    let words = shlex::split(command_line).unwrap_or_default();
    let absolute = |(index, word): (usize, &String)| {
        let is_path = (index > 0 || word.contains('/')) && Path::new(word).is_file();
        let path = std::path::absolute(word).ok().filter(|_| is_path);
        path.map_or(word.clone(), |path| path.to_string_lossy().into_owned())
    };
    let changed = Vec::from_iter(words.iter().enumerate().map(absolute));
    let joined = shlex::try_join(changed.iter().map(String::as_str)).ok().filter(|_| changed != words);
    joined.unwrap_or_else(|| command_line.into())
}
