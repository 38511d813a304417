//! Keeps a campaign's threads busy, and gives their results to [`Filing`] in an order that does not depend on them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use wavecheck_judge::JudgeError;

use crate::backlog::Stage;
use crate::batch::Batch;
use crate::campaign::{CampaignError, Event};
use crate::filing::{Examination, Filing};
use crate::worker::{CaseResult, Examined, Worker};

const CHECKPOINT_INTERVAL: Duration = Duration::from_secs(5);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);
/// How many batches each job may judge while filing waits for a slow one, or for a reduction.
const BATCHES_AHEAD: u64 = 64;

enum Task {
    Judge(u64),
    Examine(Examination),
}

enum Done {
    Judged(u64, Vec<CaseResult>),
    /// With the finding's number.
    Examined(u64, Examined),
}

pub(crate) struct Dispatcher<'a, 'f> {
    worker: &'a Worker<'a>,
    filing: &'a mut Filing<'f>,
    /// Set to stop the workers, after an error or a panic.
    failed: &'a AtomicBool,
    /// The next of this shard's batches to hand out.
    next_batch: u64,
    /// The examinations that have begun, but that no thread has yet.
    queued: VecDeque<Examination>,
    /// Results that came before their turn.
    judged: BTreeMap<u64, Vec<CaseResult>>,
    examined: BTreeMap<u64, Examined>,
    announced: BTreeSet<String>,
}

impl<'a, 'f> Dispatcher<'a, 'f> {
    pub fn new(worker: &'a Worker<'a>, filing: &'a mut Filing<'f>, failed: &'a AtomicBool) -> Self {
        let (next_batch, queued) = (filing.run.next_batch, filing.under_way().collect());
        let announced = filing.run.signatures.keys().cloned().collect();
        Self {
            worker,
            filing,
            failed,
            next_batch,
            queued,
            judged: BTreeMap::new(),
            examined: BTreeMap::new(),
            announced,
        }
    }

    pub fn run(mut self, observe: &mut impl FnMut(Event)) -> Result<(), CampaignError> {
        let (worker, failed) = (self.worker, self.failed);
        let ((tasks, queue), (sender, results)) = (mpsc::channel(), mpsc::channel());
        let queue = Mutex::new(queue);
        thread::scope(|scope| {
            for _ in 0..worker.campaign.jobs {
                scope.spawn(|| {
                    let _alarm = SetOnPanic(failed);
                    while let Some(task) = queue.lock().ok().and_then(|queue| queue.recv().ok()) {
                        _ = sender.send(perform(worker, task));
                    }
                });
            }
            let alarm = SetOnPanic(failed);
            self.serve(tasks, &results, observe).inspect_err(|_| alarm.0.store(true, Ordering::Relaxed))
        })
    }

    fn serve(
        &mut self,
        tasks: mpsc::Sender<Task>,
        results: &mpsc::Receiver<Result<Done, JudgeError>>,
        observe: &mut impl FnMut(Event),
    ) -> Result<(), CampaignError> {
        let (mut handed_out, mut shown) = (0, Instant::now());
        // What an interruption cuts short is not filed, and so is done again when the run resumes.
        while !self.is_aborted() {
            self.file_in_turn(observe)?;
            // With one task to spare, no thread waits for this one.
            while handed_out <= self.worker.campaign.jobs
                && let Some(task) = self.next_task()
            {
                tasks.send(task).expect("the queue outlives the threads");
                handed_out += 1;
            }
            if handed_out == 0 {
                self.queued.extend(self.filing.begin_examinations(self.stage()));
                if self.queued.is_empty() {
                    break;
                }
            } else if let Ok(done) = results.recv_timeout(PROGRESS_INTERVAL) {
                handed_out -= 1;
                match done? {
                    Done::Judged(nth, results) => {
                        self.announce(&results, observe);
                        self.judged.insert(nth, results);
                    }
                    Done::Examined(number, examined) => _ = self.examined.insert(number, examined),
                }
            }
            self.filing.tick();
            self.filing.save_if_older(CHECKPOINT_INTERVAL)?;
            if shown.elapsed() >= PROGRESS_INTERVAL {
                shown = Instant::now();
                observe(Event::Progress(&self.filing.run));
            }
        }
        Ok(())
    }

    /// Shows what looks new at once, since filing may be waiting for a slow reduction.
    fn announce(&mut self, results: &[CaseResult], observe: &mut impl FnMut(Event)) {
        for hit in results.iter().flat_map(|result| &result.hits).filter(|hit| !hit.is_known) {
            if self.announced.insert(hit.signature.clone()) {
                observe(Event::NewSignature(&hit.signature));
            }
        }
    }

    fn is_aborted(&self) -> bool {
        self.failed.load(Ordering::Relaxed) || self.worker.campaign.interrupted.load(Ordering::Relaxed)
    }

    /// Files results until the one whose turn it is has not come.
    fn file_in_turn(&mut self, observe: &mut impl FnMut(Event)) -> Result<(), CampaignError> {
        loop {
            let (next, stage) = (self.filing.run.next_batch, self.stage());
            let oldest = self.filing.run.backlog.front();
            let due = oldest.filter(|it| it.due.is_some_and(|due| due <= next || stage != Stage::Judging));
            let wrote = if let Some(number) = due.map(|it| it.number) {
                let Some(examined) = self.examined.remove(&number) else { return Ok(()) };
                self.filing.file_examined(examined, observe)?
            } else {
                let Some(batch) = self.judged.remove(&next) else { return Ok(()) };
                self.filing.file_batch(batch);
                false
            };
            self.queued.extend(self.filing.begin_examinations(self.stage()));
            if wrote {
                self.filing.save()?;
            }
        }
    }

    fn next_task(&mut self) -> Option<Task> {
        self.queued.pop_front().map(Task::Examine).or_else(|| {
            let limit = self.filing.run.next_batch + BATCHES_AHEAD * self.worker.campaign.jobs as u64;
            (self.next_batch < limit && self.has_cases(self.next_batch) && self.has_time()).then(|| {
                self.next_batch += 1;
                Task::Judge(self.next_batch - 1)
            })
        })
    }

    fn stage(&self) -> Stage {
        let filed = self.filing.run.next_batch;
        match () {
            () if filed < self.next_batch || (self.has_cases(filed) && self.has_time()) => Stage::Judging,
            () if self.filing.time_left() == Some(Duration::ZERO) => Stage::Late,
            () => Stage::Closing,
        }
    }

    fn has_cases(&self, nth: u64) -> bool {
        batch_of(self.worker, nth).cases().start < self.worker.campaign.length.cases.unwrap_or(u64::MAX)
    }

    /// No case is begun in the time that the backlog will need.
    fn has_time(&self) -> bool {
        self.filing.time_left().is_none_or(|left| left > self.filing.time_owed(self.worker.campaign.jobs))
    }
}

fn batch_of(worker: &Worker, nth: u64) -> Batch {
    Batch(worker.campaign.shard.batch(nth))
}

fn perform(worker: &Worker, task: Task) -> Result<Done, JudgeError> {
    Ok(match task {
        Task::Judge(nth) => Done::Judged(nth, worker.judge(batch_of(worker, nth))?),
        Task::Examine(examination) => {
            Done::Examined(examination.finding.number, worker.examine(examination)?)
        }
    })
}

/// Sets a flag if its thread panics. The others would wait for that one's results for ever.
struct SetOnPanic<'a>(&'a AtomicBool);

impl Drop for SetOnPanic<'_> {
    fn drop(&mut self) {
        self.0.fetch_or(thread::panicking(), Ordering::Relaxed);
    }
}
