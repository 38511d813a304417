//! Reads the files that `fuzz --mutate` starts from.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use wavecheck_campaign::Corpus;
use wavecheck_case::{Overrides, Subject, tests_another_tool};
use wavecheck_isa::Target;

use crate::dumps;
use crate::input::Input;

/// A file that the user names has to be usable. In a folder, the others are counted and left out.
pub fn read(paths: &[PathBuf]) -> Result<Corpus> {
    let (mut corpus, mut left_out) = (Corpus::default(), Vec::new());
    for path in paths {
        if !path.is_dir() {
            add(&mut corpus, path, true)?;
            continue;
        }
        let programs = dumps::programs(path)?.into_iter();
        left_out.extend(programs.filter_map(|program| add(&mut corpus, &program.ir, false).err()));
    }
    if let Some(first) = left_out.first() {
        let first = format!("{first:#}");
        let (count, all) = (left_out.len(), left_out.len() + corpus.file_count());
        note!("Not mutating {count} of {all} files, such as {}", first.lines().next().unwrap_or_default());
    }
    ensure!(corpus.file_count() > 0, "--mutate found no IR that it can use");
    Ok(corpus)
}

fn add(corpus: &mut Corpus, path: &Path, is_named: bool) -> Result<()> {
    let input = Input::read(path)?;
    if !is_named && tests_another_tool(&input.text) {
        bail!("{}: none of its RUN lines calls llc", input.name);
    }
    let overrides = input.overrides(&Overrides::default());
    // A file that names no processor is read as if for any.
    let for_any = Overrides { target: Some(Target::ALL[0]), features: Vec::new(), ..overrides.clone() };
    let subject = Subject::new(&input.text, &for_any).map_err(|error| input.subject_error(&error))?;
    ensure!(input.module(&subject)?.definitions().next().is_some(), "{}: it defines no function", input.name);
    corpus.add(path.file_name().unwrap_or_default().to_string_lossy().into(), &input.text, overrides);
    Ok(())
}
