//! libFuzzer's inputs, as the cases that they describe.

use std::path::Path;

use anyhow::{Context, Result};
use wavecheck_campaign::Effort;
use wavecheck_campaign::property;
use wavecheck_generate::{Config, Profile};

use crate::input::Input;

const SHA1_DIGITS: usize = 40;

/// Whether a file is named as libFuzzer names them: a SHA-1, perhaps after a word such as `crash-`.
pub fn is_named_like_one(path: &Path) -> bool {
    let hash = path.file_name().and_then(|name| name.to_str()?.rsplit('-').next());
    hash.is_some_and(|hash| hash.len() == SHA1_DIGITS && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
}

/// cargo fuzz keeps a target's files in a folder of its name, which gives the profile if `config` has none,
/// and says whether the case was made for LLVM.
pub fn read(path: &Path, mut config: Config) -> Result<Input> {
    let name = path.display().to_string();
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let path = std::path::absolute(path)?;
    let target = path.parent().and_then(|folder| folder.file_name()?.to_str()).unwrap_or_default();
    if config.profiles.is_empty() {
        config.profiles.extend(target.parse::<Profile>().ok());
    }
    config.is_for_llvm = target == "llvm";
    Ok(Input::new(name, property::subject(&bytes, &config, Effort::Thorough).text))
}
