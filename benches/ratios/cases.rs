//! Times whole cases, without reductions, beside one `llc` process that only compiles each.

use std::sync::LazyLock;

use wavecheck_campaign::{Effort, subject_of};
use wavecheck_case::{Compiler, Subject};
use wavecheck_compilers::process::Limits;
use wavecheck_compilers::{Embedded, Llvm};
use wavecheck_generate::{Config, from_seed, sibling_seed};
use wavecheck_judge::Judge;
use wavecheck_testkit::pipe;

use crate::LLC;
use crate::clock::Spent;

const BATCHES: u64 = 40;
const BATCH_SIZE: u8 = wavecheck_campaign::BATCH_SIZE as u8;
const CASES: f64 = BATCHES as f64 * BATCH_SIZE as f64;

/// The milliseconds that one `llc` takes for a case.
static SPAWNED: LazyLock<f64> = LazyLock::new(|| {
    let llc = llc();
    let subjects = batches(Effort::Quick).flatten();
    let commands = Vec::from_iter(subjects.filter_map(|subject| llc.llc_command(&subject.job())));
    let spent = Spent::on(|| {
        for command in &commands {
            // A failure takes its time too.
            let _ = pipe(LLC, &Vec::from_iter(command.llc.iter().map(String::as_str)), &command.input);
        }
    });
    per_case(spent.in_children)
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
    let library = || Llvm::library(Limits::default()).unwrap();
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

fn llc() -> Llvm {
    Llvm::command(LLC, Limits::default()).unwrap()
}

fn batches(effort: Effort) -> impl Iterator<Item = Vec<Subject>> {
    let subject = move |seed| subject_of(&from_seed(seed, &Config::default()), effort);
    (0..BATCHES).map(move |batch| (0..BATCH_SIZE).map(|nth| subject(sibling_seed(batch, nth))).collect())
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
