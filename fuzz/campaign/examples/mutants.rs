//! Prints each mutant of LLVM's assembly that the oracles do not catch, and then the totals.
//! It takes the number of mutants, and optionally a seed.

use std::collections::BTreeMap;
use std::error::Error;

use wavecheck_campaign::mutants::survey;
use wavecheck_compilers::process::Limits;
use wavecheck_compilers::{Llvm, serve_if_worker};
use wavecheck_findings::Verdict;

fn main() -> Result<(), Box<dyn Error>> {
    serve_if_worker();
    let mut arguments = std::env::args().skip(1);
    let count = arguments.next().ok_or("give the number of mutants")?.parse()?;
    let seed = arguments.next().map_or(Ok(1), |seed| seed.parse())?;
    let mutants = survey(&Llvm::library(Limits::default())?, seed, count)?;
    let mut totals: BTreeMap<&str, [usize; 3]> = BTreeMap::new();
    for mutant in &mutants {
        let is_caught = mutant.verdict == Verdict::Finding;
        if !is_caught {
            let fate = if mutant.is_harmful { "missed".into() } else { mutant.verdict.to_string() };
            println!(
                "{fate}: seed {}, line {}: {} => {}",
                mutant.case_seed, mutant.line, mutant.before, mutant.after
            );
        }
        for name in [mutant.mutation, "all"] {
            let counts = totals.entry(name).or_default().iter_mut().zip([is_caught, mutant.is_harmful, true]);
            counts.for_each(|(count, counts)| *count += usize::from(counts));
        }
    }
    for (name, [caught, harmful, all]) in totals {
        let share = |of: usize| 100.0 * caught as f64 / of as f64;
        println!(
            "{name}: {caught} caught, {:.1}% of {harmful} shown harmful, {:.1}% of all {all}",
            share(harmful),
            share(all)
        );
    }
    Ok(())
}
