//! Measures the oracles: how soon fuzzing finds each fault that can be planted in the back end.

use crate::cases::{Effort, subject_of};
use wavecheck_codegen::faults::Fault;
use wavecheck_compilers::Embedded;
use wavecheck_findings::{Judgement, Verdict};
use wavecheck_generate::{Config, from_seed};
use wavecheck_judge::Judge;

use crate::batch::case_seeds;

/// The first case of a campaign that exposed a fault.
#[derive(Debug)]
pub struct Catch {
    /// How many cases it took.
    pub cases: u64,
    pub judgement: Judgement,
}

/// Runs the default campaign with this seed against each fault, until it is caught or `max_cases` are done.
pub fn hunt(seed: u64, max_cases: u64) -> Vec<(Fault, Option<Catch>)> {
    let mut results: Vec<_> = Fault::all().map(|fault| (fault, None)).collect();
    for (case, seed) in (0..max_cases).zip(case_seeds(seed)) {
        if results.iter().all(|(_, catch)| catch.is_some()) {
            break;
        }
        let subject = subject_of(&from_seed(seed, &Config::default()), Effort::Quick);
        let Ok(judge) = Judge::new(&subject) else { continue };
        let finding =
            |compiler: Embedded| judge.judge(&compiler).ok().filter(|it| it.verdict() == Verdict::Finding);
        for (fault, catch) in results.iter_mut().filter(|(_, catch)| catch.is_none()) {
            // A case that fails without the fault says nothing of it.
            let judgement =
                finding(Embedded::with_fault(*fault)).filter(|_| finding(Embedded::default()).is_none());
            *catch = judgement.map(|judgement| Catch { cases: case + 1, judgement });
        }
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzing_finds_every_planted_fault_within_10_000_cases() {
        let results = hunt(1, 10_000);
        let missed: Vec<_> =
            results.iter().filter(|(_, catch)| catch.is_none()).map(|(fault, _)| fault.name()).collect();
        assert!(results.len() >= 30 && missed.is_empty(), "missed: {missed:?}");
    }
}
