//! Prints the ratios in `docs/performance.md`. Both sides of each are measured in this run.
//!
//! Arguments choose among the sections by name.

mod campaigns;
mod cases;
mod clock;
mod growth;
mod jobs;
mod loops;
mod reductions;
#[path = "../support/mod.rs"]
mod support;

const LLC: &str = "llc-22";

const SECTIONS: [(&str, fn()); 9] = [
    ("integers", loops::integers),
    ("products", loops::products),
    ("embedded", cases::embedded),
    ("llvm", cases::llvm),
    ("jobs", jobs::scaling),
    ("growth", growth::stages),
    ("first-minutes", campaigns::first_minutes),
    ("nightly", campaigns::nightly),
    ("reduce", reductions::beside_llvm_reduce),
];

fn main() {
    wavecheck_compilers::serve_if_worker();
    if !wavecheck_testkit::has_tools(&[LLC, "clang-22", "llvm-reduce-22"]) {
        return;
    }
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|argument| !argument.starts_with('-')));
    for (name, section) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            println!("{name}");
            section();
        }
    }
}
