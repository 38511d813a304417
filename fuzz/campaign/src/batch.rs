//! Numbers a campaign's cases, and groups them into batches.
//!
//! The cases of a batch have one target and one set of flags, so a compiler can take them in one run.

use std::ops::Range;

use wavecheck_generate::sibling_seed;

/// How many cases a full batch has.
pub const BATCH_SIZE: u64 = 8;
/// Batches start with one case and grow by one after this many, so that a short campaign is varied.
const BATCHES_PER_SIZE: u64 = 4;

/// A batch, by its number in the whole campaign.
#[derive(Clone, Copy)]
pub(crate) struct Batch(pub u64);

impl Batch {
    /// The numbers of its cases.
    pub fn cases(self) -> Range<u64> {
        let size = |batch: u64| (1 + batch / BATCHES_PER_SIZE).min(BATCH_SIZE);
        let growing = self.0.min(BATCH_SIZE * BATCHES_PER_SIZE);
        let first =
            (self.0 - growing).saturating_mul(BATCH_SIZE).saturating_add((0..growing).map(size).sum());
        first..first.saturating_add(size(self.0))
    }

    /// Whether its cases are mutants, in a campaign that has files to mutate. One batch in four is generated.
    pub fn is_mutated(self) -> bool {
        self.0 % 4 != 3
    }

    /// The seed with which `generate` gives one of its cases. Case 0 has the campaign's own.
    pub fn seed_of(self, case: u64, campaign_seed: u64) -> u64 {
        let eldest = campaign_seed.wrapping_add(self.0.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        sibling_seed(eldest, (case - self.cases().start) as u8)
    }
}

/// The seeds of a campaign's cases, in order.
pub(crate) fn case_seeds(campaign_seed: u64) -> impl Iterator<Item = u64> {
    (0..).map(Batch).flat_map(move |batch| batch.cases().map(move |case| batch.seed_of(case, campaign_seed)))
}

#[cfg(test)]
mod tests {
    use wavecheck_case::llc_arguments;
    use wavecheck_generate::{Case, Config, from_seed};

    use super::*;

    #[test]
    fn batches_hold_each_case_once() {
        let cases = Vec::from_iter((0..50).flat_map(|batch| Batch(batch).cases()));
        assert_eq!(cases, Vec::from_iter(0..288));
    }

    #[test]
    fn the_cases_of_a_batch_differ_but_compile_alike() {
        let batch = Batch(40);
        let mut cases = batch.cases().map(|case| from_seed(batch.seed_of(case, 7), &Config::default()));
        let first = cases.next().unwrap();
        for case in cases {
            let arguments = |it: &Case| llc_arguments(it.machine, it.triple, &it.header.flags);
            assert_eq!(arguments(&case), arguments(&first));
            assert_ne!(case.ir, first.ir);
        }
    }
}
