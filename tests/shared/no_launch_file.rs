//! Real kernels with no launch file: their assembly is clean, and a copy that does nothing never is.

use std::fs;
use std::path::Path;

use wavecheck_testkit::shared;

use crate::support::{wavecheck, word};

const STORES: [&str; 5] = ["global_store", "buffer_store", "flat_store", "global_atomic", "tensor_store"];

/// `is_compared` says whether the oracles have all that the kernel needs.
fn check(ir: &Path, assembly: &Path, is_compared: bool) {
    let check = |assembly: &Path| wavecheck(&format!("check {} --asm {} --json", word(ir), word(assembly)));
    let real = check(assembly).expect(if is_compared { 0 } else { 125 }, &[]).json();
    let row = &real["functions"][0];
    assert!(!is_compared || row["compared"].as_f64() >= Some(0.9), "{row}");

    let (text, label) =
        (fs::read_to_string(assembly).unwrap(), format!("\n{}:", row["name"].as_str().unwrap()));
    let ends_at_once = text.replacen(&label, &format!("{label}\ns_endpgm\n"), 1);
    let is_kept = |line: &&str| !STORES.iter().any(|store| line.trim_start().starts_with(store));
    let folder = tempfile::tempdir().unwrap();
    for copy in [ends_at_once, Vec::from_iter(text.lines().filter(is_kept)).join("\n")] {
        fs::write(folder.path().join("copy.s"), copy).unwrap();
        let status = check(&folder.path().join("copy.s")).status;
        assert!(status == 1 || (status == 125 && !is_compared), "{}: {status}", ir.display());
    }
}

#[test]
fn each_kernel_is_compared() {
    for folder in crate::kernels() {
        check(&folder.join("kernel.ll"), &folder.join("kernel.s"), true);
    }
}

#[test]
fn each_kernel_of_tritons_cache_is_compared() {
    // `descmm` has tensor copies.
    for (name, is_compared) in [
        ("mm16-gfx950/matmul", true),
        ("descmm-gfx1250/descmm", false),
        ("flash-gfx942/flash", true),
        ("rmsnorm-gfx1201/rmsnorm", true),
    ] {
        let [ir, assembly] =
            ["llir", "amdgcn"].map(|extension| shared(&format!("triton/{name}.{extension}")));
        check(&ir, &assembly, is_compared);
    }
}
