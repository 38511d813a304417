//! The search: tries edits in ever smaller batches, and keeps those that leave a smaller program
//! which still passes the test.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::thread;

use rustc_hash::FxHashSet;
use wavecheck_ir::{Module, Op};

use crate::edits::{self, Batching, Edit, Pass};
use crate::sweep;

/// A rough pass gives up after this many failures in a row.
const ROUGH_PATIENCE: usize = 4;

/// How far a reduction goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// A few dozen tests, which leave little but what computes the fault.
    Rough,
    /// Until no edit helps.
    Full,
}

/// How to run a reduction.
#[derive(Clone, Copy)]
pub struct Control<'a> {
    pub depth: Depth,
    /// How many candidates to test at once. The result does not depend on it.
    pub jobs: usize,
    /// Asked before each test. Once it says yes, the best program so far is the result.
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
    /// Told of each test.
    pub on_progress: &'a (dyn Fn(Progress) + Sync),
}

impl Default for Control<'_> {
    fn default() -> Self {
        Self { depth: Depth::Full, jobs: 1, should_stop: &|| false, on_progress: &|_| {} }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub tests: usize,
    /// The size of the best program so far.
    pub instructions: usize,
}

/// Smaller is better. Loads count for less than other instructions, so that a computed value can
/// give way to a plain input.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Size {
    instructions: usize,
    computations: usize,
    text: usize,
}

struct Candidate {
    module: Module,
    text: String,
    size: Size,
}

impl Candidate {
    fn new(module: Module) -> Self {
        let text = module.to_string();
        let insts =
            || module.definitions().flat_map(|(_, function)| function.insts().map(|inst| &function[inst]));
        let computations = insts().filter(|inst| !matches!(inst.op, Op::Load { .. })).count();
        let size = Size { instructions: insts().count(), computations, text: text.len() };
        Self { module, text, size }
    }
}

/// The number of instructions in a module.
pub fn instruction_count(module: &Module) -> usize {
    module.definitions().map(|(_, function)| function.insts().count()).sum()
}

/// Shrinks a module that passes `test`, and gives the text of the smallest one found that does.
pub fn shrink(module: Module, test: &(dyn Fn(&str) -> bool + Sync), control: Control) -> String {
    let best = Candidate::new(module);
    let mut search = Search { best, test, control, failed: FxHashSet::default(), sweeps: true, tests: 0 };
    // Dead code sometimes matters to a compiler. Then it has to go one edit at a time.
    if let Some(swept) = search.candidate(&[]) {
        search.sweeps = search.adopt_first(vec![swept]).is_some();
    }
    edits::ROUGH_PASSES.iter().for_each(|pass| search.run(pass, ROUGH_PATIENCE));
    if control.depth == Depth::Full {
        search.exhaust(&edits::PASSES);
        // The last use of a value may go too, if the value matters even when it is dead.
        search.sweeps = false;
        search.exhaust(&[edits::REMOVE_UNUSED]);
    }
    (control.on_progress)(search.progress());
    search.best.text
}

struct Search<'a> {
    best: Candidate,
    test: &'a (dyn Fn(&str) -> bool + Sync),
    control: Control<'a>,
    /// Hashes of the programs that did not pass.
    failed: FxHashSet<u64>,
    /// Whether each edit is followed by the removal of what it left dead.
    sweeps: bool,
    tests: usize,
}

impl Search<'_> {
    /// Runs passes in turn until none makes a difference.
    fn exhaust(&mut self, passes: &[Pass]) {
        while !(self.control.should_stop)() {
            let before = self.best.size;
            passes.iter().for_each(|pass| self.run(pass, usize::MAX));
            if self.best.size == before {
                break;
            }
        }
    }

    /// Runs a pass until its edits are used up, or `patience` tests in a row have failed.
    fn run(&mut self, pass: &Pass, patience: usize) {
        let mut edits = (pass.edits)(&self.best.module);
        let mut batch = match pass.batching {
            Batching::Halving => edits.len().max(1),
            Batching::Single | Batching::Restarting => 1,
        };
        let (mut position, mut failures) = (0, 0);
        while failures < patience && !(self.control.should_stop)() {
            if position >= edits.len() {
                if batch == 1 {
                    return;
                }
                (batch, position) = (batch.min(edits.len()).div_ceil(2).max(1), 0);
                continue;
            }
            let batches = edits[position..].chunks(batch).enumerate();
            let candidates = batches.filter_map(|(index, batch)| Some((index, self.candidate(batch)?)));
            let (indices, candidates): (Vec<_>, Vec<_>) =
                candidates.take(self.control.jobs.clamp(1, patience - failures)).unzip();
            failures += indices.len();
            match (self.adopt_first(candidates), indices.last()) {
                (Some(adopted), _) => {
                    failures = 0;
                    let restarts = matches!(pass.batching, Batching::Restarting);
                    position = if restarts { 0 } else { position + indices[adopted] * batch };
                    edits = (pass.edits)(&self.best.module);
                }
                (None, Some(last)) => position += (last + 1) * batch,
                (None, None) => position = edits.len(),
            }
        }
    }

    /// The best program with these edits made, if that is valid, smaller and not yet tried.
    fn candidate(&self, batch: &[Edit]) -> Option<Candidate> {
        if (self.control.should_stop)() {
            return None;
        }
        let mut module = self.best.module.clone();
        // Last first, so that an edit moves nothing that an earlier one names by position.
        batch.iter().rev().for_each(|edit| edit(&mut module));
        sweep::unreachable_blocks(&mut module);
        if self.sweeps {
            sweep::dead_instructions(&mut module);
        }
        wavecheck_ir::validate(&module).ok()?;
        sweep::unused_symbols(&mut module);
        let candidate = Candidate::new(module);
        (candidate.size < self.best.size && !self.failed.contains(&hash(&candidate.text)))
            .then_some(candidate)
    }

    /// Tests candidates side by side and adopts the first that passes, as testing them in turn would.
    fn adopt_first(&mut self, mut candidates: Vec<Candidate>) -> Option<usize> {
        let (first, others) = candidates.split_first()?;
        let test = self.test;
        let passed: Vec<bool> = thread::scope(|scope| {
            let others: Vec<_> = others.iter().map(|other| scope.spawn(|| test(&other.text))).collect();
            let first = test(&first.text);
            let others = others.into_iter().map(|other| other.join().expect("the test does not panic"));
            std::iter::once(first).chain(others).collect()
        });
        self.tests += passed.len();
        // What only a second job would have tested is forgotten, so that the jobs change nothing.
        let failures = candidates.iter().zip(&passed).take_while(|(_, passed)| !**passed);
        self.failed.extend(failures.map(|(candidate, _)| hash(&candidate.text)));
        let adopted = passed.iter().position(|&passed| passed);
        if let Some(index) = adopted {
            self.best = candidates.swap_remove(index);
        }
        (self.control.on_progress)(self.progress());
        adopted
    }

    fn progress(&self) -> Progress {
        Progress { tests: self.tests, instructions: self.best.size.instructions }
    }
}

fn hash(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}
