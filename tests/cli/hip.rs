//! The commands in `docs/hip.md`, as they are written there.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use wavecheck_testkit::has_tools;

use crate::Scratch;
use crate::support::Outcome;

#[test]
fn the_gemm_uses_its_pinned_registers_on_both_back_ends() {
    if !has_tools(&["clang-22", "opt-22", "llc-22"]) {
        return;
    }
    let (root, scratch) = (Path::new(env!("CARGO_MANIFEST_DIR")), Scratch::new());
    for folder in ["docs", "include"] {
        symlink(root.join(folder), scratch.0.path().join(folder)).unwrap();
    }
    let page = scratch.read("docs/hip.md");
    let commands: String =
        page.split("```sh\n").skip(1).filter_map(|block| block.split("```").next()).collect();
    let script = format!("wavecheck() {{ \"$WAVECHECK\" \"$@\"; }}\n{commands}");
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", &script])
        .env("WAVECHECK", env!("CARGO_BIN_EXE_wavecheck"))
        .current_dir(scratch.0.path());
    let outcome = Outcome::of(&mut shell).expect(0, &[]);
    assert!(
        !outcome.stderr.contains("dropped") && outcome.stderr.contains(" 0 declined"),
        "{}",
        outcome.stderr
    );

    for file in ["gemm.s", "gemm.llc.s"] {
        let assembly = scratch.read(file);
        for sums in ["v[16:19]", "v[20:23]"] {
            let is_pinned =
                |line: &str| line.contains(&format!("_f16 {sums}, v[24:25], ")) && line.ends_with(sums);
            assert!(assembly.lines().any(is_pinned), "no product into {sums} in {file}:\n{assembly}");
        }
    }
}
