//! Files cases' results in the cases' own order, and saves the run as it goes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use wavecheck_findings::Reason;
use wavecheck_judge::JudgeError;
use wavecheck_reports::{Hits, Inconclusive, Run, Store, StoreError};

use crate::campaign::{CampaignError, Event};
use crate::worker::{CaseResult, Hit, Outcome};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(5);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// The one place where a run changes.
pub(crate) struct Filing<'a> {
    store: &'a Store,
    pub run: Run,
    start: Instant,
    seconds_before: f64,
    saved: Instant,
}

impl<'a> Filing<'a> {
    pub fn new(store: &'a Store, run: Run, start: Instant) -> Self {
        Self { store, seconds_before: run.seconds, run, start, saved: start }
    }

    pub fn collect(
        &mut self,
        results: &mpsc::Receiver<(u64, Result<Vec<CaseResult>, JudgeError>)>,
        observe: &mut impl FnMut(Event),
    ) -> Result<(), CampaignError> {
        let mut early = BTreeMap::new();
        let mut shown = self.start;
        loop {
            match results.recv_timeout(PROGRESS_INTERVAL) {
                Ok((nth, result)) => _ = early.insert(nth, result?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            self.run.seconds = self.seconds_before + self.start.elapsed().as_secs_f64();
            while let Some(batch) = early.remove(&self.run.next_batch) {
                let mut wrote = false;
                for result in batch {
                    wrote |= self.file(result, observe)?;
                }
                self.run.next_batch += 1;
                if wrote {
                    self.save()?;
                }
            }
            if self.saved.elapsed() >= CHECKPOINT_INTERVAL {
                self.save()?;
            }
            if shown.elapsed() >= PROGRESS_INTERVAL {
                shown = Instant::now();
                observe(Event::Progress(&self.run));
            }
        }
    }

    /// Says whether it wrote a folder.
    fn file(&mut self, result: CaseResult, observe: &mut impl FnMut(Event)) -> Result<bool, StoreError> {
        let tally = &mut self.run.tally;
        tally.cases += 1;
        tally.instructions += result.instructions as u64;
        result.features.iter().for_each(|feature| count(&mut tally.features, feature.name()));
        for (compiler, mnemonics) in result.mnemonics {
            let counts = tally.mnemonics.entry(compiler).or_default();
            mnemonics.into_iter().for_each(|mnemonic| count(counts, mnemonic));
        }
        if result.hits.is_empty() && !result.reasons.is_empty() {
            tally.inconclusive += 1;
            let mut seen = BTreeSet::new();
            for Reason { id, message } in result.reasons.into_iter().filter(|reason| seen.insert(reason.id)) {
                let fresh = Inconclusive { cases: 0, seed: result.seed, example: Some(message) };
                tally.reasons.entry(id.id().into()).or_insert(fresh).cases += 1;
            }
        }
        let mut wrote = false;
        for hit in result.hits {
            wrote |= self.file_hit(hit, result.case, observe)?;
        }
        Ok(wrote)
    }

    fn file_hit(&mut self, hit: Hit, case: u64, observe: &mut impl FnMut(Event)) -> Result<bool, StoreError> {
        let signatures = &mut self.run.signatures;
        let (name, folder) = match hit.outcome {
            Outcome::Reduced(folder) => (folder.record.folder_name(), Some(folder)),
            Outcome::Presumed(signature) => (signatures[&signature].folder.clone(), None),
        };
        for passed in hit.passed {
            let signature = signatures.entry(passed).or_default();
            (signature.examined, signature.folder) = (signature.examined + 1, name.clone());
        }
        let fresh = Hits { count: 0, first_seen: self.run.seconds, smallest: (usize::MAX, case) };
        let hits = self.run.tally.hits.entry(name).or_insert(fresh);
        hits.count += 1;
        let Some(folder) = folder.filter(|folder| folder.record.reduced_instructions < hits.smallest.0)
        else {
            return Ok(false);
        };
        hits.smallest = (folder.record.reduced_instructions, case);
        self.store.save_finding(&folder)?;
        if hits.count == 1 {
            observe(Event::NewCause(&folder.record));
        }
        Ok(true)
    }

    pub fn save(&mut self) -> Result<(), StoreError> {
        self.saved = Instant::now();
        self.store.save_run(&self.run)
    }
}

fn count(counts: &mut BTreeMap<String, u64>, key: &str) {
    match counts.get_mut(key) {
        Some(count) => *count += 1,
        None => _ = counts.insert(key.to_owned(), 1),
    }
}
