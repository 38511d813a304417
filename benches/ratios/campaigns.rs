//! Times whole campaigns, with their reductions.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use wavecheck_campaign::{Campaign, Event};
use wavecheck_case::Compiler;
use wavecheck_compilers::Llvm;
use wavecheck_generate::Config;
use wavecheck_reports::{Known, Length, Run, Shard, Store};

use crate::LLC;
use crate::cases::{LIMITS, SPAWNED, llc};
use crate::clock::Spent;

const JOBS: usize = 2;
const MINUTE: Duration = Duration::from_secs(60);

/// A campaign with no list of known faults, in which every finding is new.
pub fn first_minutes() {
    let (mut causes, mut cases) = (0, 0);
    let spent = Spent::on(|| {
        let count = |event: Event| {
            causes += u32::from(
                matches!(event, Event::NewCause(it) if it.reduced_instructions < it.original_instructions),
            )
        };
        cases = run(llc(), &Known::default(), 3 * MINUTE, count).tally.cases;
    });
    let ratio = *SPAWNED / (1e3 * spent.total() / cases as f64);
    println!("  {cases} cases in three minutes: {ratio:.2} times the rate at which {LLC} compiles them");
    println!("  {causes} causes reduced");
}

/// A campaign on a libLLVM with the shipped list, from its fifth minute to its sixth.
pub fn nightly() {
    let known = Known::parse(include_str!("../../reports/llvm/known.txt")).unwrap();
    let mut warm = None;
    let note = |event: Event| match event {
        Event::Progress(run) if warm.is_none() && run.seconds >= 240.0 => warm = Some(run.clone()),
        _ => {}
    };
    let (end, start) = (run(Llvm::library(LIMITS).unwrap(), &known, 6 * MINUTE, note), warm.unwrap());
    let seconds = JOBS as f64 * (end.seconds - start.seconds);
    let judging = seconds - (end.seconds_examining - start.seconds_examining);
    let ratio = *SPAWNED / (1e3 * judging / (end.tally.cases - start.tally.cases) as f64);
    println!("  {:.0}% of the jobs' time goes to new cases", 100.0 * judging / seconds);
    println!("  llvm judges them at {ratio:.2} times the rate at which {LLC} compiles them");
}

fn run(compiler: Llvm, known: &Known, time: Duration, observe: impl FnMut(Event)) -> Run {
    let (compilers, out): ([Box<dyn Compiler>; 1], _) = ([Box::new(compiler)], tempfile::tempdir().unwrap());
    let campaign = Campaign {
        compilers: &compilers,
        baseline: None,
        known,
        config: Config::default(),
        corpus: None,
        seed: Some(1),
        shard: Shard::WHOLE,
        length: Length { cases: None, time: Some(time) },
        jobs: JOBS,
        interrupted: &AtomicBool::new(false),
    };
    campaign.run(&Store::create(out.path()).unwrap(), observe).unwrap()
}
