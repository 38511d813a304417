//! Starts or resumes a campaign, and sets its limits in time.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant, SystemTime};

use wavecheck_case::Compiler;
use wavecheck_generate::Config;
use wavecheck_judge::JudgeError;
use wavecheck_reports::{Known, Length, Plan, Record, Run, Shard, Store, StoreError};

use crate::backlog::RESERVE;
use crate::corpus::Corpus;
use crate::dispatch::Dispatcher;
use crate::filing::Filing;
use crate::worker::{End, Worker};

/// How long reductions may go on after a campaign's time is up.
const GRACE: Duration = Duration::from_secs(6);
/// How long after that time any compiler is stopped.
const HARD_GRACE: Duration = Duration::from_secs(8);

pub struct Campaign<'a> {
    pub compilers: &'a [Box<dyn Compiler>],
    /// A finding counts only if this compiler is right about its function.
    pub baseline: Option<Arc<dyn Compiler>>,
    pub known: &'a Known,
    /// The cases to test, as far as the compilers can take them.
    pub config: Config,
    /// The user's files, of which most cases are then mutants.
    pub corpus: Option<&'a Corpus>,
    /// Without one, the seed comes from the clock.
    pub seed: Option<u64>,
    pub shard: Shard,
    pub length: Length,
    pub jobs: usize,
    /// Set to end the campaign early. It can then be resumed.
    pub interrupted: &'a AtomicBool,
}

pub enum Event<'a> {
    Started {
        run: &'a Run,
        is_resumed: bool,
    },
    Progress(&'a Run),
    /// A finding that looks like no earlier one, before it is reduced.
    NewSignature(&'a str),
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

impl Campaign<'_> {
    /// Runs to the end of its cases or time. An unfinished run with the same plan and length is resumed.
    pub fn run(&self, store: &Store, mut observe: impl FnMut(Event)) -> Result<Run, CampaignError> {
        let start = Instant::now();
        let mut config =
            suited_config(&self.config, &Vec::from_iter(self.compilers.iter().map(AsRef::as_ref)))?;
        if let Some(baseline) = &self.baseline {
            let both = suited_config(&config, &[baseline.as_ref()])?;
            config = Config { is_for_llvm: config.is_for_llvm && both.is_for_llvm, ..both };
        }
        let plan = self.plan(&config);
        let resumed = store.unfinished_run(&plan, self.length)?;
        let is_resumed = resumed.is_some();
        let mut run = resumed.unwrap_or_else(|| new_run(plan.clone(), self.length));
        // The same builds may now lie elsewhere.
        run.plan = plan;
        store.save_run(&mut run)?;
        observe(Event::Started { run: &run, is_resumed });

        let time_left =
            self.length.time.map(|time| time.saturating_sub(Duration::from_secs_f64(run.seconds)));
        let is_past = |grace| time_left.is_some_and(|left| start.elapsed() >= left.saturating_add(grace));
        let failed = AtomicBool::new(false);
        let is_aborted = || self.interrupted.load(Ordering::Relaxed) || failed.load(Ordering::Relaxed);
        let must_stop = || is_aborted() || is_past(GRACE);
        let deadline = time_left.and_then(|left| start.checked_add(left.saturating_add(HARD_GRACE)));
        let worker = Worker::new(self, &config, run.seed, End { must_stop: &must_stop, deadline });
        let mut filing = Filing::new(store, self.known, run, start);
        Dispatcher::new(&worker, &mut filing, &failed).run(&mut observe)?;
        filing.tick();
        filing.run.finished = !is_aborted();
        filing.save()?;
        Ok(filing.run)
    }

    fn plan(&self, config: &Config) -> Plan {
        Plan {
            targets: config.targets.iter().map(ToString::to_string).collect(),
            profiles: config.profiles.iter().map(ToString::to_string).collect(),
            corpus: self.corpus.map(Corpus::digest),
            seed: self.seed,
            shard: self.shard,
            ..plan_for(self.compilers, self.baseline.as_deref(), self.known)
        }
    }
}

/// Keeps the cases to targets that some compiler has, and to IR that all of them know.
pub fn suited_config(wanted: &Config, compilers: &[&dyn Compiler]) -> Result<Config, CampaignError> {
    let mut config = wanted.clone();
    config.targets.retain(|&target| compilers.iter().any(|compiler| compiler.has_target(target)));
    let majors = compilers.iter().filter_map(|compiler| compiler.llvm_major());
    let oldest = majors.clone().min();
    config.newest_llvm_major = majors.max().unwrap_or(config.newest_llvm_major);
    config.llvm_major = oldest.map_or(config.llvm_major, |oldest| oldest.min(config.llvm_major));
    config.is_for_llvm = oldest.is_some();
    if config.targets.is_empty() { Err(CampaignError::NoTarget) } else { Ok(config) }
}

fn new_run(plan: Plan, length: Length) -> Run {
    let from_clock = || SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as u64);
    let seed = plan.seed.unwrap_or_else(from_clock);
    Run { budget: RESERVE, ..Run::new(plan, seed, length) }
}

/// The plan of a run on these compilers, with nothing yet said of its cases.
pub fn plan_for(compilers: &[Box<dyn Compiler>], baseline: Option<&dyn Compiler>, known: &Known) -> Plan {
    let compilers = compilers.iter().map(AsRef::as_ref);
    let named = |compiler: &dyn Compiler| (compiler.name().into(), compiler.version().into());
    Plan {
        version: env!("CARGO_PKG_VERSION").into(),
        compilers: compilers.clone().map(named).collect(),
        baseline: baseline.map(named),
        builds: compilers.map(|it| it.build()).chain(baseline.map(|it| it.build())).map(Into::into).collect(),
        known: known.digest(),
        paths: Vec::new(),
        corpus: None,
        targets: Vec::new(),
        profiles: Vec::new(),
        seed: None,
        shard: Shard::WHOLE,
    }
}

#[cfg(test)]
mod tests {
    use wavecheck_case::{Compiled, Failure, Job};

    use super::*;
    use crate::batch::Batch;

    /// A compiler that does this with every program.
    struct Always(fn() -> Result<Compiled, Failure>);

    impl Compiler for Always {
        fn name(&self) -> &str {
            "always"
        }

        fn compile(&self, _: &Job) -> Result<Compiled, Failure> {
            self.0()
        }
    }

    fn endless<'a>(compilers: &'a [Box<dyn Compiler>], interrupted: &'a AtomicBool) -> Campaign<'a> {
        let (shard, length) = ("0/1".parse().unwrap(), Length { cases: None, time: None });
        static KNOWN: std::sync::LazyLock<Known> = std::sync::LazyLock::new(Known::default);
        Campaign {
            compilers,
            baseline: None,
            known: &KNOWN,
            config: Config::default(),
            corpus: None,
            seed: Some(1),
            shard,
            length,
            jobs: 2,
            interrupted,
        }
    }

    #[test]
    #[should_panic = "a scoped thread panicked"]
    fn one_workers_panic_ends_the_others() {
        static HAS_PANICKED: AtomicBool = AtomicBool::new(false);
        let compilers: [Box<dyn Compiler>; 1] = [Box::new(Always(|| {
            assert!(HAS_PANICKED.swap(true, Ordering::Relaxed));
            Err(Failure::Unsupported("anything".into()))
        }))];
        let folder = tempfile::tempdir().unwrap();
        _ = endless(&compilers, &AtomicBool::new(false)).run(&Store::create(folder.path()).unwrap(), |_| {});
    }

    #[test]
    fn a_compiler_that_the_deadline_stopped_has_not_hung() {
        let compilers: [Box<dyn Compiler>; 1] = [Box::new(Always(|| Err(Failure::Hung(Duration::ZERO))))];
        let interrupted = AtomicBool::new(false);
        let campaign = endless(&compilers, &interrupted);
        let hits = |deadline| {
            let end = End { must_stop: &|| true, deadline };
            let results = Worker::new(&campaign, &campaign.config, 1, end).judge(Batch(0)).unwrap();
            Vec::from_iter(results.iter().map(|result| result.hits.len()))
        };
        assert_eq!(hits(None), [1]);
        assert_eq!(hits(Some(Instant::now())), [0; 0]);
    }
}
