//! Files cases' results in the cases' own order, and saves the run as it goes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use wavecheck_findings::{Kind, Reason};
use wavecheck_judge::JudgeError;
use wavecheck_reports::{Deferred, Folder, Hits, Inconclusive, Known, Origin, Run, Store, StoreError};

use crate::campaign::{CampaignError, Event};
use crate::worker::{CaseResult, Hit, Outcome};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(5);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// What a reduction is taken to cost until one has been timed.
const FIRST_ESTIMATE: Duration = Duration::from_secs(3);

/// A batch can have several findings, and a reduction can take several times the mean.
const REDUCTIONS_UNDER_WAY: u32 = 6;

/// The one place where a run changes.
pub(crate) struct Filing<'a> {
    store: &'a Store,
    known: &'a Known,
    pub run: Run,
    pub jobs: usize,
    /// How many reductions have been timed, with the first estimate, and how long they took.
    reductions: (u32, Duration),
    start: Instant,
    seconds_before: f64,
    saved: Instant,
}

impl<'a> Filing<'a> {
    pub fn new(store: &'a Store, known: &'a Known, run: Run, jobs: usize, start: Instant) -> Self {
        Self {
            store,
            known,
            seconds_before: run.seconds,
            run,
            jobs,
            reductions: (1, FIRST_ESTIMATE),
            start,
            saved: start,
        }
    }

    /// How long it will take to examine the backlog, and the findings of the batches that are under way.
    pub fn time_owed(&self) -> Duration {
        if self.run.has_new || self.run.folders.is_empty() {
            return Duration::ZERO;
        }
        let (mean, length) =
            (self.reductions.1 / self.reductions.0, self.run.length.time.unwrap_or_default());
        mean * self.run.backlog.len().div_ceil(self.jobs) as u32
            + (mean * REDUCTIONS_UNDER_WAY).min(length / 3)
    }

    /// Files results until the workers end. `owed` is kept at [`Self::time_owed`], in milliseconds.
    pub fn collect(
        &mut self,
        results: &mpsc::Receiver<(u64, Result<Vec<CaseResult>, JudgeError>)>,
        owed: &AtomicU64,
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
            self.tick();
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
            owed.store(self.time_owed().as_millis() as u64, Ordering::Relaxed);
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
        let is_variation = !result.origin.variations.is_empty();
        *(if is_variation { &mut tally.compared.variations } else { &mut tally.cases }) += 1;
        tally.compared.reached += result.compared.reached;
        tally.compared.failed_on_both += result.compared.failed_on_both;
        tally.compared.fixed += result.compared.fixed;
        tally.mutants += result.mutants;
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
                let seed = (!result.origin.is_mutated).then_some(result.origin.seed);
                let fresh = Inconclusive { cases: 0, seed, example: Some(message) };
                tally.reasons.entry(id.id().into()).or_insert(fresh).cases += 1;
            }
        }
        let mut wrote = false;
        for hit in result.hits {
            wrote |= self.file_hit(hit, &result.origin, observe)?;
        }
        Ok(wrote)
    }

    fn file_hit(
        &mut self,
        hit: Hit,
        origin: &Origin,
        observe: &mut impl FnMut(Event),
    ) -> Result<bool, StoreError> {
        hit.passed
            .into_iter()
            .for_each(|passed| self.run.signatures.entry(passed).or_default().examined += 1);
        let (signature, fault) = match hit.outcome {
            Outcome::Reduced(folder, time) => return self.file_folder(&folder, time, observe),
            Outcome::Alike { signature, fault } => (signature, fault),
        };
        let (run, compiler) = (&mut self.run, hit.compiler);
        let identity = fault.as_ref().map(|fault| known_identity(&run.plan.compilers[compiler].0, fault));
        match run
            .folders
            .get(identity.as_ref().unwrap_or(&signature))
            .and_then(|it| run.tally.hits.get_mut(it))
        {
            Some(hits) => {
                (hits.count, hits.by_message) = (hits.count + 1, hits.by_message + u64::from(fault.is_none()))
            }
            None => {
                count(&mut run.tally.unexamined, &signature);
                run.backlog.extend((!run.has_new).then(|| Deferred {
                    signature,
                    compiler,
                    origin: origin.clone(),
                }));
            }
        }
        Ok(false)
    }

    /// Counts a reduced finding, and saves it unless the run has its like. It says whether it did.
    pub fn file_folder(
        &mut self,
        folder: &Folder,
        time: Option<Duration>,
        observe: &mut impl FnMut(Event),
    ) -> Result<bool, StoreError> {
        self.reductions =
            (self.reductions.0 + u32::from(time.is_some()), self.reductions.1 + time.unwrap_or_default());
        let (run, record) = (&mut self.run, &folder.record);
        let (compiler, cause, fault) =
            (&record.finding.compiler, &record.cause, self.known.fault(record.sighting()));
        let of_cause = format!("{compiler}: {cause}");
        let identity = match fault {
            Some(fault) => known_identity(compiler, fault),
            None => record.fingerprint.iter().fold(of_cause.clone(), |all, fact| all + " " + fact) + ".",
        };
        let is_fresh = !run.folders.contains_key(&identity);
        if is_fresh {
            let name = self.store.save_finding(folder)?;
            if fault.is_none() && !run.folders.keys().any(|other| other.starts_with(&of_cause)) {
                observe(Event::NewCause(record));
            }
            // Later findings with this message have it for their signature, and are of this cause too.
            if fault.is_none()
                && (record.finding.has_message_in_key() || record.finding.kind == Kind::Hang)
                && *cause == record.finding.key
            {
                run.folders.entry(of_cause).or_insert(name.clone());
            }
            run.folders.insert(identity.clone(), name);
        }
        let fresh = Hits { count: 0, first_seen: run.seconds, by_message: 0 };
        run.tally.hits.entry(run.folders[&identity].clone()).or_insert(fresh).count += 1;
        if fault.is_none() {
            run.has_new = true;
            run.backlog.clear();
        }
        Ok(is_fresh)
    }

    pub fn tick(&mut self) {
        self.run.seconds = self.seconds_before + self.start.elapsed().as_secs_f64();
    }

    pub fn save(&mut self) -> Result<(), StoreError> {
        self.saved = Instant::now();
        self.store.save_run(&mut self.run)
    }
}

fn known_identity(compiler: &str, fault: &str) -> String {
    format!("known on {compiler}: {fault}")
}

fn count(counts: &mut BTreeMap<String, u64>, key: &str) {
    match counts.get_mut(key) {
        Some(count) => *count += 1,
        None => _ = counts.insert(key.to_owned(), 1),
    }
}
