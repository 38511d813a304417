//! The command, on the known bugs and the real kernels in the reference data.

mod cases;
mod front_ends;
mod lit_tests;
mod no_launch_file;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::PathBuf;

use support::{wavecheck, word};
use wavecheck_testkit::{has_tools, shared};

const VERSIONS: [&str; 4] = ["19", "20", "21", "22"];

/// A row of `bugs/index.tsv` or `public-bugs/index.tsv`.
struct Bug {
    /// With its folder.
    file: String,
    kind: String,
    mcpu: String,
    flags: String,
    passes: String,
    bad: String,
    good: String,
}

impl Bug {
    fn all() -> Vec<Self> {
        Self::of("bugs")
    }

    fn of(folder: &str) -> Vec<Self> {
        let index = fs::read_to_string(shared(&format!("{folder}/index.tsv"))).unwrap();
        let row = |line: &str| {
            let mut cells = line.split('\t').map(|cell| if cell == "-" { "" } else { cell }.to_owned());
            let [file, kind, mcpu, flags, passes, bad, good] = std::array::from_fn(|_| cells.next().unwrap());
            Self { file: format!("{folder}/{file}"), kind, mcpu, flags, passes, bad, good }
        };
        index.lines().skip(1).map(row).collect()
    }

    fn passes_option(&self) -> String {
        if self.passes.is_empty() { String::new() } else { format!("--passes {}", self.passes) }
    }

    fn check(&self, compiler: &str) -> support::Outcome {
        let (file, passes) = (word(&shared(&self.file)), self.passes_option());
        wavecheck(&format!("check {file} --mcpu {} --compiler '{compiler}' {passes} --json", self.mcpu))
    }
}

fn kernels() -> Vec<PathBuf> {
    let mut folders: Vec<_> =
        fs::read_dir(shared("kernels")).unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    assert_eq!(folders.len(), 54);
    folders
}

#[test]
fn each_bug_has_its_kind_on_bad_versions_and_is_clean_on_good_ones() {
    let mut failures = Vec::new();
    for version in VERSIONS.into_iter().filter(|version| has_tools(&[&format!("llc-{version}")])) {
        for bug in Bug::all().iter().chain(&Bug::of("public-bugs")).filter(|bug| bug.kind != "disputed") {
            let check = || bug.check(&format!("llc-{version} {}", bug.flags));
            let (outcome, expected) = match (bug.bad.contains(version), bug.good.contains(version)) {
                (true, _) => (check(), Some(&bug.kind)),
                (_, true) => (check(), None),
                _ => continue,
            };
            if outcome.findings("kind").first() != expected || outcome.status != i32::from(expected.is_some())
            {
                failures.push(format!(
                    "{} on LLVM {version}: expected {expected:?}\n{}",
                    bug.file, outcome.stdout
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_bug_is_clean_on_the_embedded_back_end_unless_it_cannot_launch() {
    for bug in Bug::all() {
        let status = if bug.file == "bugs/call-graph-vgpr-plus-agpr-overflow.ll" { 125 } else { 0 };
        let outcome = bug.check("embedded");
        assert_eq!(outcome.status, status, "{}: {outcome:#?}", bug.file);
    }
}

/// Adds 150 instructions to a kernel's end, which load, compute and store elsewhere in its buffers.
fn buried(ir: &str) -> String {
    let mut noise = String::from(
        "  %n.at = getelementptr [64 x i8], ptr addrspace(1) %in, i32 %tid, i32 8192
  %n0 = load i32, ptr addrspace(1) %n.at
",
    );
    for n in 1..=132 {
        let operation = ["mul", "xor", "add", "sub", "or"][n % 5];
        noise += &format!("  %n{n} = {operation} i32 %n{}, %n{}\n", n - 1, n / 3);
        if n % 16 == 0 {
            let place = format!("[64 x i8], ptr addrspace(1) %out, i32 %tid, i32 {}", 8192 + n / 4);
            noise += &format!(
                "  %n.to{n} = getelementptr {place}\n  store i32 %n{n}, ptr addrspace(1) %n.to{n}\n"
            );
        }
    }
    let (before, after) = ir.rsplit_once("  ret void").unwrap();
    format!("{before}{noise}  ret void{after}")
}

#[test]
fn each_buried_wrong_code_bug_reduces_to_its_own_size_or_less() {
    let size = |ir: &str| wavecheck_reduce::instruction_count(&wavecheck_case::read_ir(ir).unwrap());
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["buried.ll", "reduced.ll"].map(|name| folder.path().join(name));
    for bug in Bug::all().iter().filter(|bug| bug.kind == "wrong-code") {
        let llc = format!("llc-{}", bug.bad.rsplit(',').next().unwrap());
        if !has_tools(&[&llc]) {
            continue;
        }
        let original = fs::read_to_string(shared(&bug.file)).unwrap();
        fs::write(&input, buried(&original)).unwrap();
        let (from, to) = (word(&input), word(&output));
        wavecheck(&format!("reduce {from} --compiler {llc} --expect wrong-code -o {to}")).expect(0, &[]);
        let sizes = [&original, &buried(&original), &fs::read_to_string(&output).unwrap()].map(|ir| size(ir));
        println!("{}: {sizes:?}", bug.file);
        assert!(sizes[1] == sizes[0] + 150 && sizes[2] <= sizes[0]);
        wavecheck(&format!("check {to} --compiler {llc}")).expect(1, &["wrong-code"]);
        wavecheck(&format!("check {to} --compiler embedded")).expect(0, &["clean"]);
    }
}

#[test]
fn each_kernel_gives_its_expected_outputs_and_passes_every_oracle() {
    for folder in kernels() {
        let [ir, assembly, launch] =
            ["kernel.ll", "kernel.s", "launch.json"].map(|name| word(&folder.join(name)));
        wavecheck(&format!("run {assembly} --launch {launch}")).expect(0, &["clean"]);
        wavecheck(&format!("run {ir} --launch {launch}")).expect(0, &["clean"]);
        wavecheck(&format!("verify {assembly}")).expect(0, &["clean"]);
        wavecheck(&format!("check {ir} --asm {assembly} --launch {launch}")).expect(0, &["clean"]);
    }
}

#[test]
fn each_hip_kernel_is_clean_on_the_embedded_back_end() {
    for folder in
        kernels().iter().filter(|folder| folder.file_name().unwrap().to_string_lossy().starts_with("hip_"))
    {
        let [ir, launch] = ["kernel.ll", "launch.json"].map(|name| word(&folder.join(name)));
        wavecheck(&format!("check {ir} --launch {launch}")).expect(0, &["clean"]);
    }
}
