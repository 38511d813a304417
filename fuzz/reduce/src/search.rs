//! The search: tries edits in ever smaller batches, and keeps those that leave a smaller program
//! which still passes the interestingness test.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;
use std::thread;

use rustc_hash::FxHashSet;
use wavecheck_ir::{Module, Op};

use crate::control::{Control, Meter};
use crate::edits::{self, Batching, Edit, Pass};
use crate::sweep;

/// A rough pass gives up after this many failures in a row.
const ROUGH_PATIENCE: usize = 6;
/// Starting a compiler costs as much as compiling a small program, so candidates are tested in groups. What comes
/// after the first that passes is wasted. So a group has this many instructions after a success, and twice as many
/// after each failure, up to the second figure.
const GROUP_INSTRUCTIONS: [usize; 2] = [128, 1024];
const MAX_GROUP_MEMBERS: usize = 32;
/// The factor by which a galloping pass changes its batches. Such a pass has several edits for each instruction.
const GALLOP: usize = 4;

/// An interestingness test.
#[derive(Clone, Copy)]
pub(crate) struct Test<'a> {
    /// Gives the position of the first of some programs that passes.
    pub first_passing: &'a (dyn Fn(&[&str]) -> Option<usize> + Sync),
    /// Whether it is any cheaper to ask about several at once.
    pub takes_groups: bool,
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
    let test = Test { first_passing: &|texts| texts.iter().position(|text| test(text)), takes_groups: false };
    let meter = Meter::new(control);
    let mut search = Search::new(module, &meter);
    search.cut_roughly(test);
    search.finish(test);
    search.best.text
}

pub(crate) struct Search<'a> {
    best: Candidate,
    meter: &'a Meter<'a>,
    /// Hashes of the programs that did not pass.
    failed: FxHashSet<u64>,
    /// Whether each edit is followed by the removal of what it left dead.
    sweeps: bool,
}

/// A place in the sequence of candidates: a pass, and a batch of its edits.
#[derive(Clone)]
struct Cursor {
    /// How many passes came before this one. A search that repeats its passes counts on.
    pass: usize,
    edits: Rc<[Edit]>,
    batch: usize,
    position: usize,
    /// How many candidates this pass has given since it began, or since one was adopted.
    given: usize,
}

impl Cursor {
    /// Moves on to what comes next if the current batch fails.
    fn advance(&mut self, batching: Batching) {
        match batching {
            Batching::Galloping if self.batch > 1 => self.batch = self.batch.div_ceil(GALLOP),
            _ => self.position += self.batch,
        }
    }

    /// Goes on with the edits of a program that the current batch has made smaller.
    fn resume(&mut self, batching: Batching, edits: Rc<[Edit]>) {
        match batching {
            Batching::Restarting => self.position = 0,
            Batching::Galloping => self.batch *= GALLOP,
            Batching::Halving if self.given == 0 => self.batch *= 2,
            Batching::Halving | Batching::Single => {}
        }
        self.batch = self.batch.min(edits.len().max(1));
        (self.edits, self.given) = (edits, 0);
    }
}

/// Which candidates a search goes through.
struct Course<'a> {
    passes: &'a [Pass],
    patience: usize,
    /// The number of the pass before which it ends.
    end: usize,
}

impl<'a> Search<'a> {
    pub fn new(module: Module, meter: &'a Meter<'a>) -> Self {
        Self { best: Candidate::new(module), meter, failed: FxHashSet::default(), sweeps: true }
    }

    pub fn into_module(self) -> Module {
        self.best.module
    }

    /// Takes most programs down to the neighbourhood of their fault.
    pub fn cut_roughly(&mut self, test: Test) {
        self.run_once(&edits::ROUGH_PASSES, test);
    }

    /// Goes on until no edit helps.
    pub fn finish(&mut self, test: Test) {
        self.exhaust(&edits::PASSES, test);
        // The last use of a value may go too, if the value matters even when it is dead.
        self.sweeps = false;
        self.exhaust(&[edits::REMOVE_UNUSED], test);
    }

    /// Runs each pass until its edits are used up, or a few in a row have failed.
    pub fn run_once(&mut self, passes: &[Pass], test: Test) {
        self.run(Course { passes, patience: ROUGH_PATIENCE, end: passes.len() }, false, test);
    }

    /// Runs passes in turn until none makes a difference.
    fn exhaust(&mut self, passes: &[Pass], test: Test) {
        self.run(Course { passes, patience: usize::MAX, end: passes.len() }, true, test);
    }

    fn run(&mut self, mut course: Course, repeats: bool, test: Test) {
        // Dead code sometimes matters to a compiler. Then it has to go one edit at a time.
        if let Some(swept) = self.candidate(&[]).filter(|_| self.sweeps && !self.meter.is_spent()) {
            self.sweeps = self.adopt_first(vec![vec![swept]], test).is_some();
        }
        let (mut cursor, mut failed_groups) = (self.start_of(0, &course), 0);
        loop {
            // Each further job takes the group that would come next if all before it failed.
            let (mut groups, mut places, mut pending) = (Vec::new(), Vec::new(), FxHashSet::default());
            for nth in 0..self.meter.jobs() {
                let [least, most] = GROUP_INSTRUCTIONS;
                let room =
                    if test.takes_groups { most.min(least << (failed_groups + nth).min(8)) } else { 0 };
                let (mut group, mut instructions) = (Vec::new(), 0);
                while group.len() < MAX_GROUP_MEMBERS && (group.is_empty() || instructions < room) {
                    let Some((candidate, place)) = self.next(&mut cursor, &course) else { break };
                    if pending.insert(hash(&candidate.text)) {
                        instructions += candidate.size.instructions;
                        group.push(candidate);
                        places.push(place);
                    }
                }
                groups.extend((!group.is_empty()).then_some(group));
            }
            if groups.is_empty() {
                return;
            }
            failed_groups += groups.len();
            if let Some(adopted) = self.adopt_first(groups, test) {
                (cursor, failed_groups) = (places.swap_remove(adopted), 0);
                let pass = &course.passes[cursor.pass % course.passes.len()];
                cursor.resume(pass.batching, (pass.edits)(&self.best.module).into());
                if repeats {
                    course.end = cursor.pass + 1 + course.passes.len();
                }
            }
        }
    }

    fn start_of(&self, number: usize, course: &Course) -> Cursor {
        let pass = &course.passes[number % course.passes.len()];
        let edits: Rc<[Edit]> = (pass.edits)(&self.best.module).into();
        let batch = if pass.batching == Batching::Halving { edits.len().max(1) } else { 1 };
        Cursor { pass: number, edits, batch, position: 0, given: 0 }
    }

    /// The next candidate, and the place where it came from.
    fn next(&self, cursor: &mut Cursor, course: &Course) -> Option<(Candidate, Cursor)> {
        while !self.meter.is_spent() {
            let (length, batching) =
                (cursor.edits.len(), course.passes[cursor.pass % course.passes.len()].batching);
            let can_halve = batching == Batching::Halving && cursor.batch > 1;
            if cursor.given >= course.patience || (cursor.position >= length && !can_halve) {
                *cursor = self.start_of(Some(cursor.pass + 1).filter(|&it| it < course.end)?, course);
            } else if cursor.position >= length {
                (cursor.batch, cursor.position) = (cursor.batch.min(length).div_ceil(2).max(1), 0);
            } else {
                let (place, end) = (cursor.clone(), length.min(cursor.position + cursor.batch));
                cursor.advance(batching);
                if let Some(candidate) = self.candidate(&place.edits[place.position..end]) {
                    cursor.given += 1;
                    return Some((candidate, place));
                }
                // Making a candidate takes time in proportion to the program, so even useless ones must be few.
                cursor.given += usize::from(self.best.size.instructions > GROUP_INSTRUCTIONS[1]);
            }
        }
        None
    }

    /// The best program with these edits made, if that is valid, smaller and not yet tried.
    fn candidate(&self, batch: &[Edit]) -> Option<Candidate> {
        let mut module = self.best.module.clone();
        // Last first, so that an edit moves nothing that an earlier one names by position.
        batch.iter().rev().for_each(|edit| edit(&mut module));
        sweep::replaced_values(&mut module);
        sweep::unreachable_blocks(&mut module);
        sweep::dead_instructions(&mut module, self.sweeps);
        wavecheck_ir::validate(&module).ok()?;
        sweep::unused_symbols(&mut module);
        let candidate = Candidate::new(module);
        (candidate.size < self.best.size && !self.failed.contains(&hash(&candidate.text)))
            .then_some(candidate)
    }

    /// Tests groups side by side and adopts the first candidate that passes, as testing them in turn would.
    /// It gives that one's position among all of them.
    fn adopt_first(&mut self, groups: Vec<Vec<Candidate>>, test: Test) -> Option<usize> {
        let ask =
            |group: &Vec<Candidate>| (test.first_passing)(&Vec::from_iter(group.iter().map(|it| &*it.text)));
        let answers = thread::scope(|scope| {
            let others = Vec::from_iter(groups[1..].iter().map(|group| scope.spawn(|| ask(group))));
            let others = others.into_iter().map(|other| other.join().expect("the test does not panic"));
            Vec::from_iter([ask(&groups[0])].into_iter().chain(others))
        });
        // What only a second job would have tested is forgotten, so that the jobs change nothing.
        let mut before = 0;
        for (mut group, answer) in groups.into_iter().zip(answers) {
            let failures = answer.unwrap_or(group.len());
            self.failed.extend(group[..failures].iter().map(|candidate| hash(&candidate.text)));
            let (steps, instructions) = (group.len(), group.iter().map(|it| it.size.instructions).sum());
            if let Some(position) = answer {
                self.best = group.swap_remove(position);
            }
            self.meter.count(steps, instructions, self.best.size.instructions);
            before += failures;
            if answer.is_some() {
                return Some(before);
            }
        }
        None
    }
}

fn hash(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(text)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering};

    use super::*;
    use crate::WORK_PER_CALL;

    #[test]
    fn a_search_ends_when_its_work_is_spent() {
        let stores = (0..40).map(|n| format!("store volatile i32 {n}, ptr %p\n"));
        let text = format!("define void @f(ptr %p) {{\n{}ret void\n}}", String::from_iter(stores));
        let tests_within = |max_work| {
            let tests = AtomicU64::new(0);
            let test = |_: &str| tests.fetch_add(1, Ordering::Relaxed) == u64::MAX;
            shrink(wavecheck_ir::parse(&text).unwrap(), &test, Control { max_work, ..Control::default() });
            tests.into_inner()
        };
        assert!(tests_within(u64::MAX) > 80);
        assert!((1..=10).contains(&tests_within(10 * WORK_PER_CALL)));
    }
}
