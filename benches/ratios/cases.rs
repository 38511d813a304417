//! Times whole cases, without reductions, beside one `llc` process that only compiles each.

use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use wavecheck_campaign::{Effort, subject_of, suited_config};
use wavecheck_case::{Compiler, Subject};
use wavecheck_compilers::process::{self, Limits, Status};
use wavecheck_compilers::{Embedded, Llvm};
use wavecheck_generate::{Config, from_seed, sibling_seed};
use wavecheck_judge::Judge;

use crate::LLC;
use crate::clock::Spent;

/// Those of `wavecheck fuzz`.
pub const LIMITS: Limits = Limits { time: Duration::from_secs(10), cutoff: None, memory: None };
const BATCHES: u64 = 40;
const BATCH_SIZE: u8 = wavecheck_campaign::BATCH_SIZE as u8;
const CASES: f64 = BATCHES as f64 * BATCH_SIZE as f64;

/// The milliseconds that one `llc` takes for a case. A failure takes its time too, but a hang is left out.
pub static SPAWNED: LazyLock<f64> = LazyLock::new(|| {
    let llc = llc();
    let time = |subject: Subject| {
        let (command, mut status) = (llc.llc_command(&subject.job())?, None);
        let mut spawn =
            || status = process::run(Command::new(LLC).args(&command.llc), &command.input, LIMITS).ok();
        let spent = Spent::on(&mut spawn);
        (!matches!(status?.status, Status::TimedOut(_))).then_some(spent.in_children)
    };
    let times = Vec::from_iter(batches(Effort::Quick).flatten().filter_map(time));
    1e3 * times.iter().sum::<f64>() / times.len() as f64
});

pub fn embedded() {
    let whole = per_case(Spent::on(|| judge_in_batches(&Embedded::default())).total());
    let size = |subject: Subject| wavecheck_reduce::instruction_count(&subject.module.unwrap());
    let mean_size = batches(Effort::Quick).flatten().map(size).sum::<usize>() as f64 / CASES;
    println!("  a case: 1/{:.1} of a spawned {LLC} ({whole:.2} and {:.1} ms)", *SPAWNED / whole, *SPAWNED);
    println!("  mean size: {mean_size:.0} instructions");
}

pub fn llvm() {
    let unbatched = per_case(Spent::on(|| judge_one_by_one(&llc())).total());
    println!("  {LLC}, judged one by one: {unbatched:.1} ms a case; only compiled: {:.1} ms", *SPAWNED);
    let library = || Llvm::library(LIMITS).unwrap();
    for (name, open) in [(LLC, llc as fn() -> Llvm), ("llvm", library)] {
        // Dropping the compiler ends its workers, whose time then counts.
        let spent = Spent::on(|| judge_in_batches(&open()));
        let (whole, share) = (per_case(spent.total()), 100.0 * spent.in_children / spent.total());
        println!(
            "  {name}, in batches: {whole:.1} ms, {share:.0}% of it in LLVM; {:.2} and {:.2} times those rates",
            unbatched / whole,
            *SPAWNED / whole
        );
    }
}

pub fn llc() -> Llvm {
    Llvm::command(LLC, LIMITS).unwrap()
}

fn batches(effort: Effort) -> impl Iterator<Item = Vec<Subject>> {
    // Every compiler gets the same cases: those that both `llc` and the embedded back end take.
    let config = Config { is_for_llvm: false, ..suited_config(&Config::default(), &[&llc()]).unwrap() };
    let subject = move |batch, nth| subject_of(&from_seed(sibling_seed(batch, nth), &config), effort);
    (0..BATCHES).map(move |batch| (0..BATCH_SIZE).map(|nth| subject(batch, nth)).collect())
}

fn judge_in_batches(compiler: &dyn Compiler) {
    for batch in batches(Effort::suiting(compiler)) {
        let judges = Vec::from_iter(batch.iter().map(|subject| Judge::new(subject).unwrap()));
        Judge::judge_all(&Vec::from_iter(&judges), compiler).for_each(|judgement| drop(judgement.unwrap()));
    }
}

fn judge_one_by_one(compiler: &dyn Compiler) {
    for subject in batches(Effort::suiting(compiler)).flatten() {
        Judge::new(&subject).unwrap().judge(compiler).unwrap();
    }
}

fn per_case(seconds: f64) -> f64 {
    seconds * 1e3 / CASES
}
