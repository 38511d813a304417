//! Counts cases' results, saves findings' folders, and saves the run as it goes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use wavecheck_findings::{Kind, Reason};
use wavecheck_reduce::{Reproducer, WORK_PER_CALL};
use wavecheck_reports::{Deferred, Folder, Hits, Inconclusive, Known, Origin, Run, Store, StoreError};

use crate::backlog::{Backlog, Stage};
use crate::campaign::Event;
use crate::worker::{CaseResult, Examined, Hit};

/// What an examination is taken to cost until one has been timed.
const FIRST_ESTIMATE: Duration = Duration::from_secs(2);
/// A batch can have several findings, and an examination can take several times the mean.
const EXAMINATIONS_TO_COME: u32 = 6;
/// How many waiting findings are kept whole. The others are judged again when their turn comes.
const KEPT_REPRODUCERS: usize = 512;

/// Starts the key under which a known fault's findings are counted.
const KNOWN_ON: &str = "known on ";

/// A finding whose turn has come.
pub(crate) struct Examination {
    pub finding: Deferred,
    pub reproducer: Option<Box<Reproducer>>,
}

/// The one place where a run changes.
pub(crate) struct Filing<'a> {
    store: &'a Store,
    known: &'a Known,
    pub run: Run,
    /// By the numbers of the findings in the backlog.
    reproducers: BTreeMap<u64, Box<Reproducer>>,
    /// How many examinations have been timed, with the first estimate, and how long they took.
    examinations: (u32, Duration),
    start: Instant,
    seconds_before: f64,
    saved: Instant,
}

impl<'a> Filing<'a> {
    pub fn new(store: &'a Store, known: &'a Known, run: Run, start: Instant) -> Self {
        Self {
            store,
            known,
            seconds_before: run.seconds,
            run,
            reproducers: BTreeMap::new(),
            examinations: (1, FIRST_ESTIMATE),
            start,
            saved: start,
        }
    }

    fn must_examine_all(&self) -> bool {
        self.known.digest().is_some() && !self.run.has_new
    }

    fn backlog(&mut self) -> Backlog<'_> {
        Backlog { must_examine_all: self.must_examine_all(), run: &mut self.run }
    }

    pub fn time_left(&self) -> Option<Duration> {
        let spent = Duration::from_secs_f64(self.seconds_before) + self.start.elapsed();
        self.run.length.time.map(|time| time.saturating_sub(spent))
    }

    /// How long it will take to examine all that has to be: the backlog, and the findings of the batches under way.
    pub fn time_owed(&self, jobs: usize) -> Duration {
        if !self.must_examine_all() || self.run.findings == 0 {
            return Duration::ZERO;
        }
        let (mean, length) =
            (self.examinations.1 / self.examinations.0, self.run.length.time.unwrap_or_default());
        let waiting = self.run.backlog.iter().filter(|it| it.due.is_none()).count();
        mean * waiting.div_ceil(jobs) as u32 + (mean * EXAMINATIONS_TO_COME).min(length / 3)
    }

    /// The examinations that a resumed run had begun.
    pub fn under_way(&self) -> impl Iterator<Item = Examination> {
        let begun = self.run.backlog.iter().filter(|it| it.due.is_some());
        begun.map(|finding| Examination { finding: finding.clone(), reproducer: None })
    }

    pub fn begin_examinations(&mut self, stage: Stage) -> Vec<Examination> {
        let next = || {
            let finding = self.backlog().begin_next(stage)?;
            Some(Examination { reproducer: self.reproducers.remove(&finding.number), finding })
        };
        std::iter::from_fn(next).collect()
    }

    pub fn file_batch(&mut self, batch: Vec<CaseResult>) {
        // A batch shares one start of the compiler, but each case has many launches.
        self.backlog().earn(batch.iter().map(|case| WORK_PER_CALL + case.instructions as u64).sum());
        batch.into_iter().for_each(|result| self.file(result));
        self.run.next_batch += 1;
    }

    fn file(&mut self, result: CaseResult) {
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
        result.hits.into_iter().for_each(|hit| self.file_hit(hit, &result.origin));
    }

    fn file_hit(&mut self, hit: Hit, origin: &Origin) {
        let Hit { compiler, signature, suspect, basis, kind, reproducer, .. } = hit;
        let number = self.run.findings;
        self.run.findings += 1;
        if self.count_under_folder(&signature, 1) {
            return;
        }
        self.run.signatures.entry(signature.clone()).or_default();
        count(&mut self.run.tally.unexamined, &signature);
        let origin = origin.clone();
        let finding =
            Deferred { number, signature, suspect, basis, kind: Some(kind), compiler, origin, due: None };
        if self.backlog().admit(finding) && self.reproducers.len() < KEPT_REPRODUCERS {
            self.reproducers.insert(number, reproducer);
        }
    }

    /// Counts findings under the folder that stands for all with their signature, if there is one.
    fn count_under_folder(&mut self, signature: &str, findings: u64) -> bool {
        let folder = self.run.folders.get(signature);
        let Some(hits) = folder.and_then(|name| self.run.tally.hits.get_mut(name)) else { return false };
        hits.count += findings;
        hits.by_message += if signature.starts_with(KNOWN_ON) { 0 } else { findings };
        true
    }

    /// Files the examination that has been under way for longest. It says whether it wrote a folder.
    pub fn file_examined(
        &mut self,
        Examined { folder, work, time }: Examined,
        observe: &mut impl FnMut(Event),
    ) -> Result<bool, StoreError> {
        self.examinations = (self.examinations.0 + 1, self.examinations.1 + time);
        self.run.seconds_examining += time.as_secs_f64();
        let Deferred { signature, .. } = self.backlog().settle(work).expect("it was under way");
        // A finding that does not show again stays unexamined. So does one that the end cut short, unless the run
        // would then have nothing like it.
        let is_first = self.run.signatures[&signature].filed == 0;
        let Some(folder) = folder.filter(|it| is_first || !it.record.is_unreduced()) else {
            return Ok(false);
        };
        let (had_to_examine_all, wrote) = (self.must_examine_all(), self.file_folder(&folder, observe)?);
        self.run.signatures.entry(signature.clone()).or_default().filed += 1;

        let is_alike = |it: &Deferred| it.signature == signature;
        let under_way = self.run.backlog.iter().filter(|it| is_alike(it) && it.due.is_some()).count() as u64;
        let mut unexamined = self.run.tally.unexamined.remove(&signature).unwrap_or(1) - 1;
        if self.count_under_folder(&signature, unexamined.saturating_sub(under_way)) {
            self.run.backlog.retain(|it| !is_alike(it) || it.due.is_some());
            unexamined = under_way;
        }
        self.run.tally.unexamined.extend((unexamined > 0).then_some((signature, unexamined)));
        if had_to_examine_all && self.run.has_new {
            self.backlog().trim();
        }
        let waiting = BTreeSet::from_iter(self.run.backlog.iter().map(|it| it.number));
        self.reproducers.retain(|number, _| waiting.contains(number));
        Ok(wrote)
    }

    /// Counts a reduced finding, and saves it unless the run has its like. It says whether it did.
    fn file_folder(&mut self, folder: &Folder, observe: &mut impl FnMut(Event)) -> Result<bool, StoreError> {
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
        run.has_new |= fault.is_none();
        Ok(is_fresh)
    }

    pub fn tick(&mut self) {
        self.run.seconds = self.seconds_before + self.start.elapsed().as_secs_f64();
    }

    pub fn save_if_older(&mut self, age: Duration) -> Result<(), StoreError> {
        if self.saved.elapsed() >= age { self.save() } else { Ok(()) }
    }

    pub fn save(&mut self) -> Result<(), StoreError> {
        self.saved = Instant::now();
        self.store.save_run(&mut self.run)
    }
}

pub(crate) fn known_identity(compiler: &str, fault: &str) -> String {
    format!("{KNOWN_ON}{compiler}: {fault}")
}

fn count(counts: &mut BTreeMap<String, u64>, key: &str) {
    match counts.get_mut(key) {
        Some(count) => *count += 1,
        None => _ = counts.insert(key.to_owned(), 1),
    }
}
