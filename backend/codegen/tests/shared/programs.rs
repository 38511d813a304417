//! Every known bug and every HIP kernel is clean.

use std::fs;
use std::path::{Path, PathBuf};

use wavecheck_case::{Overrides, Subject};
use wavecheck_compilers::Embedded;
use wavecheck_judge::Judge;
use wavecheck_launch::LaunchFile;
use wavecheck_testkit::shared;

/// No compiler can make this one launch.
const IMPOSSIBLE: &str = "call-graph-vgpr-plus-agpr-overflow.ll";

fn entries(folder: &str, wanted: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = fs::read_dir(shared(folder)).unwrap().map(Result::unwrap);
    let paths: Vec<_> = entries
        .filter(|entry| wanted(entry.file_name().to_str().unwrap()))
        .map(|entry| entry.path())
        .collect();
    assert!(!paths.is_empty());
    paths
}

fn assert_clean(path: &Path, launch_file: Option<LaunchFile>) {
    let subject =
        Subject::new(&fs::read_to_string(path).unwrap(), &Overrides { launch_file, ..Overrides::default() })
            .unwrap();
    let judgement = Judge::new(&subject).unwrap().judge(&Embedded::default()).unwrap();
    let (findings, reasons) = (&judgement.findings, Vec::from_iter(judgement.all_reasons()));
    assert!(findings.is_empty() && reasons.is_empty(), "{}: {findings:?} {reasons:?}", path.display());
}

#[test]
fn llvm_s_bugs_are_not_ours() {
    for path in entries("bugs", |name| name.ends_with(".ll") && name != IMPOSSIBLE) {
        assert_clean(&path, None);
    }
}

#[test]
fn hip_kernels_are_clean() {
    for folder in entries("kernels", |name| name.starts_with("hip_")) {
        assert_clean(&folder.join("kernel.ll"), Some(LaunchFile::read(&folder.join("launch.json")).unwrap()));
    }
}
