//! What Triton and IREE made, and LLVM 23 on the real kernels.

use std::fs;

use wavecheck_testkit::{has_tools, shared};

use crate::kernels;
use crate::support::{wavecheck, word};

#[test]
fn each_kernel_is_clean_on_its_own_code_and_on_two_other_back_ends() {
    let folders = ["triton", "iree"].map(|name| word(&shared(name))).join(" ");
    let llc = has_tools(&["llc-22"]).then_some("--compiler llc-22");
    for compiler in ["", "--compiler embedded"].into_iter().chain(llc) {
        let outcome = wavecheck(&format!("check {folders} {compiler} --json")).expect(0, &[]);
        assert_eq!(outcome.json()["counts"]["clean"], 5);
    }
}

/// Both engines read a tensor descriptor with the same code, so only an outside result can show it to be right.
#[test]
fn the_product_by_tensor_copies_is_the_product() {
    const HALVES: [u16; 4] = [0, 0x3c00, 0x4000, 0x4200];
    let (m, n, k) = (70, 72, 40);
    let (a, b) = (|row, at| (row * 3 + at / 2) % 4, |at, column| (at * at + column / 3) % 4);
    let half = |sum: usize| {
        let bits = (sum as f32).to_bits();
        if sum == 0 { 0 } else { ((bits >> 13) - (112 << 10)) as u16 }
    };
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, rows: usize, columns: usize, element: &dyn Fn(usize, usize) -> u16| {
        let elements = (0..rows * columns).map(|index| element(index / columns, index % columns));
        fs::write(folder.path().join(name), Vec::from_iter(elements.flat_map(u16::to_le_bytes))).unwrap();
    };
    write("a", m, k, &|row, at| HALVES[a(row, at)]);
    write("b", k, n, &|at, column| HALVES[b(at, column)]);
    write("c", m, n, &|row, column| half((0..k).map(|at| a(row, at) * b(at, column)).sum()));
    write("zeros", m, n, &|_, _| 0);
    let launch = format!(
        r#"{{"grid": [2], "args": [{{"buffer": "a"}}, {{"buffer": "b"}}, {{"buffer": "zeros"}}, {{"i32": {m}}},
            {{"i32": {n}}}, {{"i32": {k}}}], "expect": [{{"arg": 2, "file": "c", "type": "f16"}}]}}"#
    );
    let path = folder.path().join("launch.json");
    fs::write(&path, launch).unwrap();
    for file in ["descmm.llir", "descmm.hsaco"] {
        let file = word(&shared(&format!("triton/descmm-gfx1250/{file}")));
        wavecheck(&format!("run {file} --launch {}", word(&path))).expect(0, &["clean"]);
    }
}

#[test]
fn each_hip_kernel_is_clean_on_llvm_23() {
    let is_hip =
        |folder: &std::path::PathBuf| folder.file_name().unwrap().to_string_lossy().starts_with("hip_");
    for folder in kernels().into_iter().filter(is_hip).filter(|_| has_tools(&["clang-23"])) {
        let [ir, launch] = ["kernel.ll", "launch.json"].map(|name| word(&folder.join(name)));
        wavecheck(&format!("check {ir} --launch {launch} --compiler clang-23")).expect(0, &["clean"]);
    }
}
