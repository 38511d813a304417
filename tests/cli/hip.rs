//! The commands in `docs/hip.md`, as they are written there.

use wavecheck_testkit::has_tools;

use crate::Scratch;
use crate::support::wavecheck;

#[test]
fn the_gemm_uses_its_pinned_registers_on_both_back_ends() {
    if !has_tools(&["clang-22", "opt-22", "llc-22"]) {
        return;
    }
    let scratch = Scratch::new();
    let outcome = scratch.follow("docs/hip.md").expect(0, &[]);
    assert!(
        !outcome.stderr.contains("dropped") && outcome.stderr.contains(" 0 declined"),
        "{}",
        outcome.stderr
    );

    for file in ["gemm.s", "gemm.llc.s"] {
        wavecheck(&format!("check {} --asm {}", scratch.path("gemm.asm.ll"), scratch.path(file)))
            .expect(0, &["clean", "gfx942"]);
        let assembly = scratch.read(file);
        for sums in ["v[16:19]", "v[20:23]"] {
            let is_pinned =
                |line: &str| line.contains(&format!("_f16 {sums}, v[24:25], ")) && line.ends_with(sums);
            assert!(assembly.lines().any(is_pinned), "no product into {sums} in {file}:\n{assembly}");
        }
    }
}
