//! Hands out cases, and files their results in order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use wavecheck_generate::{Config, Profile};
use wavecheck_isa::Target;
use wavecheck_judge::{Compiler, JudgeError, normalise};
use wavecheck_reports::{FORMAT, Hits, Plan, Record, Run, Shard, Store, StoreError, Tally};

use crate::worker::{CaseResult, Hit, Worker};

/// How long reductions may go on after a campaign's time is up.
const GRACE: Duration = Duration::from_secs(6);
const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(5);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);
/// The most distinct reasons for inconclusive cases that a run keeps.
const MAX_DOUBTS: usize = 200;

pub struct Campaign<'a> {
    pub compilers: &'a [Box<dyn Compiler>],
    /// The targets to test, where a compiler has them.
    pub targets: Vec<Target>,
    pub profiles: Vec<Profile>,
    /// Without one, the seed comes from the clock.
    pub seed: Option<u64>,
    pub shard: Shard,
    /// How many cases all shards judge together.
    pub cases: Option<u64>,
    pub time: Option<Duration>,
    pub jobs: usize,
    /// Set to end the campaign early. It can then be resumed.
    pub interrupted: &'a AtomicBool,
}

pub enum Event<'a> {
    Started { run: &'a Run, is_resumed: bool },
    Progress(&'a Run),
    NewCause(&'a Record),
}

#[derive(Debug, thiserror::Error)]
pub enum CampaignError {
    #[error("no compiler has any of the targets")]
    NoTarget,
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Judge(#[from] JudgeError),
}

/// The seed with which `generate` gives a campaign's case. Case 0 has the campaign's own.
pub fn case_seed(campaign_seed: u64, case: u64) -> u64 {
    campaign_seed.wrapping_add(case.wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

impl Campaign<'_> {
    /// Runs to the end of its cases or time. An unfinished run with the same plan is resumed.
    pub fn run(&self, store: &Store, mut observe: impl FnMut(Event)) -> Result<Run, CampaignError> {
        let start = Instant::now();
        let config = self.config()?;
        let plan = self.plan(&config);
        let resumed = store.unfinished_run(&plan)?;
        let is_resumed = resumed.is_some();
        let run = resumed.unwrap_or_else(|| new_run(plan));
        store.save_run(&run)?;
        observe(Event::Started { run: &run, is_resumed });

        let time_left = self.time.map(|time| time.saturating_sub(Duration::from_secs_f64(run.seconds)));
        let is_past = |grace| time_left.is_some_and(|left| start.elapsed() >= left.saturating_add(grace));
        let (next, failed) = (AtomicU64::new(run.next_case), AtomicBool::new(false));
        let is_aborted = || self.interrupted.load(Ordering::Relaxed) || failed.load(Ordering::Relaxed);
        let last = self.cases.map_or(u64::MAX, |cases| self.shard.share(cases));
        let must_stop = || is_aborted() || is_past(GRACE);
        let worker = Worker::new(self.compilers, &config, run.seed, &must_stop);

        let mut filing = Filing { store, seconds_before: run.seconds, run, start, saved: start };
        thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, self.jobs) {
                let (worker, next, is_past, is_aborted) = (&worker, &next, &is_past, &is_aborted);
                scope.spawn(move || {
                    let claim = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&nth| nth < last);
                    while let Some(nth) = (!is_past(Duration::ZERO) && !is_aborted()).then(claim).flatten() {
                        let result = worker.judge(self.shard.case(nth));
                        // A reduction that was cut short is done again when the run resumes.
                        if is_aborted() || sender.send((nth, result)).is_err() {
                            break;
                        }
                    }
                });
            }
            filing.collect(&results, &mut observe).inspect_err(|_| failed.store(true, Ordering::Relaxed))
        })?;
        filing.run.finished = !is_aborted();
        filing.save()?;
        Ok(filing.run)
    }

    fn config(&self) -> Result<Config, CampaignError> {
        let is_tested = |target: &Target| self.compilers.iter().any(|compiler| compiler.has_target(*target));
        let targets: Vec<Target> = self.targets.iter().copied().filter(is_tested).collect();
        if targets.is_empty() {
            return Err(CampaignError::NoTarget);
        }
        let default = Config::default();
        let oldest = self.compilers.iter().filter_map(|compiler| compiler.llvm_major()).min();
        Ok(Config {
            targets,
            profiles: self.profiles.clone(),
            llvm_major: oldest.unwrap_or(default.llvm_major),
        })
    }

    fn plan(&self, config: &Config) -> Plan {
        Plan {
            version: env!("CARGO_PKG_VERSION").into(),
            compilers: self.compilers.iter().map(|it| (it.name().into(), it.version().into())).collect(),
            targets: config.targets.iter().map(ToString::to_string).collect(),
            profiles: config.profiles.iter().map(ToString::to_string).collect(),
            seed: self.seed,
            shard: self.shard,
        }
    }
}

fn new_run(plan: Plan) -> Run {
    let from_clock = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
    let seed = plan.seed.unwrap_or_else(from_clock);
    Run { format: FORMAT, plan, seed, next_case: 0, seconds: 0.0, finished: false, tally: Tally::default() }
}

/// The one place where a run changes.
struct Filing<'a> {
    store: &'a Store,
    run: Run,
    start: Instant,
    seconds_before: f64,
    saved: Instant,
}

impl Filing<'_> {
    fn collect(
        &mut self,
        results: &mpsc::Receiver<(u64, Result<CaseResult, JudgeError>)>,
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
            while let Some(result) = early.remove(&self.run.next_case) {
                self.file(result, observe)?;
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

    fn file(&mut self, result: CaseResult, observe: &mut impl FnMut(Event)) -> Result<(), StoreError> {
        let tally = &mut self.run.tally;
        tally.cases += 1;
        tally.instructions += result.instructions as u64;
        result.features.iter().for_each(|feature| count(&mut tally.features, feature.name()));
        for (compiler, mnemonics) in result.mnemonics {
            let counts = tally.mnemonics.entry(compiler).or_default();
            mnemonics.into_iter().for_each(|mnemonic| count(counts, mnemonic));
        }
        if result.hits.is_empty() && !result.doubts.is_empty() {
            tally.inconclusive += 1;
            for doubt in result.doubts.iter().map(|doubt| normalise(doubt)) {
                let has_room = tally.doubts.len() < MAX_DOUBTS || tally.doubts.contains_key(&doubt);
                count(&mut tally.doubts, if has_room { &doubt } else { "other reasons" });
            }
        }
        let mut wrote = false;
        for Hit { name, folder } in result.hits {
            let fresh = Hits { count: 0, first_seen: self.run.seconds, smallest: (usize::MAX, result.case) };
            let hits = self.run.tally.hits.entry(name).or_insert(fresh);
            hits.count += 1;
            if let Some(folder) = folder.filter(|folder| folder.record.reduced_instructions < hits.smallest.0)
            {
                hits.smallest = (folder.record.reduced_instructions, result.case);
                self.store.save_finding(&folder)?;
                wrote = true;
                if hits.count == 1 {
                    observe(Event::NewCause(&folder.record));
                }
            }
        }
        self.run.next_case += 1;
        if wrote { self.save() } else { Ok(()) }
    }

    fn save(&mut self) -> Result<(), StoreError> {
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
