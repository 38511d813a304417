//! Reads the reference kernels, and holds what is printed from them to the same machine code.

use std::fs;
use std::path::PathBuf;

use wavecheck_testkit::{has_tools, pipe, shared};

fn files() -> Vec<PathBuf> {
    let entries = |folder: &str| fs::read_dir(shared(folder)).unwrap().map(|entry| entry.unwrap().path());
    let kernels = entries("kernels").map(|folder| folder.join("kernel.ll"));
    let others = entries("bugs").chain(entries("bench")).filter(|path| path.extension().unwrap() == "ll");
    kernels.chain(others).collect()
}

#[test]
fn every_file_is_valid_and_prints_to_a_fixed_point() {
    for path in files() {
        let fail = |error| panic!("{}:{error}", path.display());
        let module = wavecheck_ir::parse(&fs::read_to_string(&path).unwrap()).unwrap_or_else(fail);
        wavecheck_ir::validate(&module).unwrap_or_else(|error| panic!("{}:{error}", path.display()));
        let printed = module.to_string();
        assert_eq!(
            wavecheck_ir::parse(&printed).unwrap_or_else(fail).to_string(),
            printed,
            "{}",
            path.display()
        );
    }
}

#[test]
fn llvm_reads_the_same_module_from_the_printed_text() {
    if !has_tools(&["opt-22"]) {
        return;
    }
    let mut compared = 0;
    for path in files() {
        // Triton's LLVM is newer, and has triples that LLVM 22 does not know.
        let text = fs::read_to_string(&path).unwrap().replace("target triple", "; target triple");
        let Ok(original) = pipe("opt-22", &["-S"], &text) else { continue };
        let printed = wavecheck_ir::parse(&text).unwrap().to_string();
        assert_eq!(pipe("opt-22", &["-S"], &printed).unwrap(), original, "{}", path.display());
        compared += 1;
    }
    assert!(compared >= 55, "only {compared} files were compared");
}
