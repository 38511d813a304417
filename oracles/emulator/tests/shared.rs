//! Runs the kernels that clang and Triton compiled, and compares with their expected outputs.

use std::fs;
use std::path::Path;

use wavecheck_emulator::{Options, Program};
use wavecheck_launch::LaunchFile;

fn run(folder: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let file = LaunchFile::read(&folder.join("launch.json"))?;
    let module = wavecheck_isa::parse(&fs::read_to_string(folder.join("kernel.s"))?, None)?;
    let observed = Program::load(&module).run(&file.launch(), &Options::default())?;
    assert!(!file.expect.is_empty());
    for expectation in &file.expect {
        let buffer =
            observed.buffers.iter().find(|buffer| buffer.arg == expectation.arg).ok_or("no such buffer")?;
        if let Some(deviation) = expectation.deviations(&buffer.bytes, &buffer.undefined).first() {
            return Err(deviation.to_string().into());
        }
    }
    Ok(())
}

#[test]
fn every_kernel_gives_its_expected_output() {
    let entries = fs::read_dir(wavecheck_testkit::shared("kernels")).unwrap();
    let mut folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    assert_eq!(folders.len(), 54);
    let failure = |folder: &_| run(folder).err().map(|error| format!("{}: {error}", Path::display(folder)));
    let failures: Vec<_> = folders.iter().filter_map(|folder| failure(folder)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
