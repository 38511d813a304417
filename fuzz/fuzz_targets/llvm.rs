//! A libLLVM in a worker process. It has bugs, so a finding does not end the run: each cause is
//! reduced and stored in `wavecheck-out`, as `wavecheck fuzz` would store it.
#![no_main]

use std::path::Path;
use std::sync::{LazyLock, Mutex};

use wavecheck_campaign::Collector;
use wavecheck_compilers::Llvm;
use wavecheck_compilers::process::Limits;
use wavecheck_fuzz::{Case, FOR_LLVM};

static LLVM: LazyLock<Llvm> = LazyLock::new(|| Llvm::library(Limits::default()).expect("a libLLVM loads"));
static FINDINGS: LazyLock<Mutex<Collector>> =
    LazyLock::new(|| Collector::new(Path::new("wavecheck-out")).expect("the folder is writable").into());

wavecheck_fuzz::case_target!(|case: Case<FOR_LLVM>| {
    let mut findings = FINDINGS.lock().expect("a panic ends the process");
    if let Some(folder) = findings.judge(case.subject(), &*LLVM).expect("the case is judged and stored") {
        eprintln!("finding: {}", folder.display());
    }
});
