//! A case that is compiled with others gets the code that it gets alone.

use wavecheck_campaign::{Effort, subject_of};
use wavecheck_case::{Compiler, Promise, Subject};
use wavecheck_compilers::Llvm;
use wavecheck_compilers::process::Limits;
use wavecheck_generate::{Config, from_seed, sibling_seed};
use wavecheck_isa::Target;
use wavecheck_testkit::{cases, has_tools};

/// The instructions and descriptor fields, without comments, and without labels, which count a module's functions.
fn essence(assembly: &str) -> Vec<&str> {
    let is_kept = |line: &&str| line.starts_with(".amdhsa_") || line.starts_with(char::is_lowercase);
    let code = assembly.split(".amdgpu_metadata").next().unwrap();
    let lines = code.lines().map(|line| line.split(';').next().unwrap().split(".L").next().unwrap().trim());
    lines.filter(is_kept).collect()
}

fn compare(llc: &str) {
    if !has_tools(&[llc]) {
        return;
    }
    let llvm = Llvm::command(llc, Limits::default()).unwrap();
    let targets = Target::EXEMPLARS.into_iter().filter(|&target| llvm.has_target(target)).collect();
    let config = Config { targets, llvm_major: llvm.llvm_major().unwrap(), ..Config::default() };
    let (mut all, mut together) = (0, 0);
    for batch in 0..cases(10) {
        let subject = |nth| subject_of(&from_seed(sibling_seed(batch, nth), &config), Effort::Quick);
        let should_compile = |subject: &Subject| subject.header.promise == Some(Promise::Compiles);
        let subjects = Vec::from_iter((0..4).map(subject).filter(should_compile));
        let jobs = Vec::from_iter(subjects.iter().map(Subject::job));
        for (job, part) in jobs.iter().zip(llvm.compile_together(&jobs)) {
            all += 1;
            let Some(part) = part else { continue };
            together += 1;
            assert_eq!(essence(&part), essence(&llvm.compile(job).unwrap().assembly), "{}", job.text);
        }
    }
    assert!(2 * together > all, "only {together} of {all} cases were compiled together");
}

#[test]
fn on_llvm_19() {
    compare("llc-19");
}

#[test]
fn on_llvm_22() {
    compare("llc-22");
}
