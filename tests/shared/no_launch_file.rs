//! Real kernels with no launch file: their assembly is clean, and a copy that does nothing never is.

use std::fs;
use std::path::Path;

use wavecheck_testkit::shared;

use crate::support::{wavecheck, word};

const STORES: [&str; 5] = ["global_store", "buffer_store", "flat_store", "global_atomic", "tensor_store"];

fn check(ir: &Path, assembly: &Path) {
    let check = |assembly: &Path| wavecheck(&format!("check {} --asm {} --json", word(ir), word(assembly)));
    let real = check(assembly).expect(0, &[]).json();
    let row = &real["functions"][0];
    assert!(row["compared"].as_f64() >= Some(0.9), "{row}");

    let (text, label) =
        (fs::read_to_string(assembly).unwrap(), format!("\n{}:", row["name"].as_str().unwrap()));
    let ends_at_once = text.replacen(&label, &format!("{label}\ns_endpgm\n"), 1);
    let is_kept = |line: &&str| !STORES.iter().any(|store| line.trim_start().starts_with(store));
    let folder = tempfile::tempdir().unwrap();
    for copy in [ends_at_once, Vec::from_iter(text.lines().filter(is_kept)).join("\n")] {
        fs::write(folder.path().join("copy.s"), copy).unwrap();
        let status = check(&folder.path().join("copy.s")).status;
        assert_eq!(status, 1, "{}", ir.display());
    }
}

#[test]
fn each_kernel_is_compared() {
    for folder in crate::kernels() {
        check(&folder.join("kernel.ll"), &folder.join("kernel.s"));
    }
}

#[test]
fn each_kernel_of_tritons_cache_is_compared() {
    for name in
        ["mm16-gfx950/matmul", "descmm-gfx1250/descmm", "flash-gfx942/flash", "rmsnorm-gfx1201/rmsnorm"]
    {
        let [ir, assembly] =
            ["llir", "amdgcn"].map(|extension| shared(&format!("triton/{name}.{extension}")));
        check(&ir, &assembly);
    }
}
