//! How a reduction is run and bounded, and how its work is counted.

use std::sync::Mutex;

/// Starting a compiler takes about as long as compiling and judging this many instructions.
pub const WORK_PER_CALL: u64 = 150;

/// How to run a reduction.
#[derive(Clone, Copy)]
pub struct Control<'a> {
    /// How many tests to run at once. Without `max_work`, the result does not depend on it.
    pub jobs: usize,
    /// No test begins once [`Progress::work`] has reached this.
    pub max_work: u64,
    /// Asked before each test. Once it says yes, the best program so far is the result.
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
    /// Told of each test.
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
}

impl Default for Control<'_> {
    fn default() -> Self {
        Self { jobs: 1, max_work: u64::MAX, should_stop: &|| false, on_progress: &|_| {} }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    /// How many candidates have been tested.
    pub steps: usize,
    /// Their instructions, and [`WORK_PER_CALL`] for each test. Unlike time, it is the same in every run.
    pub work: u64,
    /// The size of the best program so far.
    pub instructions: usize,
}

/// Holds all the searches of one reduction to its bounds.
pub(crate) struct Meter<'a> {
    control: Control<'a>,
    progress: Mutex<Progress>,
}

impl<'a> Meter<'a> {
    pub fn new(control: Control<'a>) -> Self {
        Self { control, progress: Mutex::default() }
    }

    pub fn jobs(&self) -> usize {
        self.control.jobs.max(1)
    }

    pub fn is_spent(&self) -> bool {
        self.progress.lock().expect("counting does not panic").work >= self.control.max_work
            || (self.control.should_stop)()
    }

    /// Counts one test, of so many candidates with so many instructions in all.
    pub fn count(&self, steps: usize, instructions: usize, best_size: usize) {
        let mut progress = self.progress.lock().expect("counting does not panic");
        progress.steps += steps;
        progress.work += WORK_PER_CALL + instructions as u64;
        progress.instructions = best_size;
        (self.control.on_progress)(*progress);
    }
}
