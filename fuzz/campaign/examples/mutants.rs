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
    let mut totals: BTreeMap<&str, (u32, u32)> = BTreeMap::new();
    for mutant in survey(&Llvm::library(Limits::default())?, seed, count)? {
        let is_caught = mutant.verdict == Verdict::Finding;
        if !is_caught {
            let (seed, line, verdict) = (mutant.case_seed, mutant.line, mutant.verdict);
            println!("{verdict}: seed {seed}, line {line}: {} => {}", mutant.before, mutant.after);
        }
        for name in [mutant.mutation, "all"] {
            let (caught, all) = totals.entry(name).or_default();
            (*caught, *all) = (*caught + u32::from(is_caught), *all + 1);
        }
    }
    for (name, (caught, all)) in totals {
        println!("{name}: {caught} of {all} caught ({:.1}%)", 100.0 * f64::from(caught) / f64::from(all));
    }
    Ok(())
}
