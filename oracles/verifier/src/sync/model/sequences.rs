//! Looks for the IR's fences and atomics in the assembly, in order.
//!
//! A fence can be nothing but a wait, and an atomic store can look like any other, so neither can be
//! picked out by itself. But if `store; fence release; store atomic` cannot have been removed, then some
//! path has a store, then a place where all is waited for and written back, and then a store. The search
//! takes the earliest place that will do for each step, and so finds such a path if there is one.
//!
//! Only what no optimisation can remove or move goes into the pattern. Ordinary loads and stores do if the
//! assembly has just as many bytes of them as the IR. Loads count only on the side of a fence that they
//! must stay on: before a release, and after an acquire. Stores are also taken to keep their places around
//! a release or an atomic store, as they do in LLVM.

use std::collections::BTreeMap;

use wavecheck_findings::Rule;
use wavecheck_isa::Control;

use super::demands::Lacks;
use super::state::States;
use super::{Checker, Site};
use crate::dataflow::{Analysis, solve};
use crate::facts::ordering::{Census, Event, Item, Kind, Operation, Order, Outline};
use crate::graph::Graph;
use crate::program::Flow;

/// These keep the work linear in the size of the function.
const MAX_PATTERNS: usize = 64;
const MAX_INLINED_CALLS: usize = 256;

/// The rules that a step can break. Where either of two would explain a failure, the later is blamed.
const RULES: [Rule; 8] = [
    Rule::AtomicScopeTooNarrow,
    Rule::AtomicBeforeTranslation,
    Rule::ReleaseWithoutCopyWait,
    Rule::AcquireWithoutInvalidation,
    Rule::AcquireWithoutWait,
    Rule::ReleaseWithoutWriteBack,
    Rule::ReleaseWithoutWait,
    Rule::WriteBackWithoutWait,
];

#[derive(Clone, Default, PartialEq)]
struct Pattern {
    stages: Vec<Stage>,
    /// All its accesses.
    total: Census,
}

#[derive(Clone, Copy, PartialEq)]
struct Stage {
    goal: Goal,
    /// The accesses of the pattern before it, and up to its end.
    before: Census,
    through: Census,
    line: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Goal {
    Release(Order),
    Acquire(Order),
    Access(Operation),
}

/// How the assembly's accesses compare with the IR's.
struct Evidence {
    /// For each column of a [`Census`], whether all of them are still there, once each.
    is_intact: [bool; 4],
    /// Whether an update may have become a load or a store.
    has_lost_updates: bool,
    /// Whether every call has been inlined.
    is_flattened: bool,
}

/// The rules that the function breaks, each with the line of the IR at which the search fails by it.
/// Those that it is `known` to break are left out.
pub(super) fn check(
    checker: &Checker,
    states: &States,
    outline: &Outline,
    known: &[Rule],
) -> BTreeMap<Rule, u32> {
    let steps = || checker.insts().map(|inst| &checker.program.steps[inst]);
    let mut failures = BTreeMap::new();
    // A pass may have moved the body to another function, or found that it cannot run.
    if checker.has_calls && !outline.has_calls
        || !steps().any(|step| matches!(step.flow, Flow::End | Flow::Leave))
    {
        return failures;
    }
    // Or it may have put a trap in the way, as LLVM does before a use of LDS that no kernel allocates.
    let is_trap = |inst: usize| checker.program.steps[inst].opcode() == Control::Trap.into();
    if checker.insts().any(is_trap) && !outline.has_traps {
        return failures;
    }
    let Some(evidence) = Evidence::of(checker, states, outline) else { return failures };
    let mut patterns = Vec::new();
    for path in outline.paths().take(MAX_PATTERNS * MAX_PATTERNS) {
        let pattern = evidence.pattern(checker, &path);
        if pattern.asks_for_anything() && patterns.len() < MAX_PATTERNS && !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
    }
    for pattern in &patterns {
        let stuck_at = |excused: &[Rule]| Search { checker, states, pattern, excused }.stuck_at();
        // If not even the bare accesses are there, the function is not what it was taken for.
        if stuck_at(known).is_none() || stuck_at(&RULES).is_some() {
            continue;
        }
        let mut excused = RULES.to_vec();
        for rule in RULES.into_iter().filter(|rule| !known.contains(rule)) {
            let without: Vec<_> = excused.iter().copied().filter(|&other| other != rule).collect();
            match stuck_at(&without) {
                Some(stage) => _ = failures.entry(rule).or_insert(pattern.line_to_blame(stage, rule)),
                None => excused = without,
            }
        }
    }
    failures
}

/// The accesses of the assembly that can run, and those of them that are in loops.
fn take_census(checker: &Checker, states: &States) -> [Census; 2] {
    let blocks = &checker.routine.blocks;
    let graph = Graph::new(blocks.iter().map(|block| block.successors.to_vec()).collect());
    let [mut all, mut in_loops] = [Census::default(); 2];
    for (index, block) in blocks.iter().enumerate() {
        let is_in_loop = graph.successors(index).iter().any(|&next| graph.are_connected(index, next));
        let insts = block.insts.clone().filter(|&inst| states.around(inst).is_some());
        for site in insts.filter_map(|inst| checker.site(inst)) {
            all.add(site.kind, site.bytes);
            if is_in_loop {
                in_loops.add(site.kind, site.bytes);
            }
        }
    }
    [all, in_loops]
}

impl Evidence {
    /// It is `None` if the function has lost all its accesses, as it may for undefined behaviour.
    fn of(checker: &Checker, states: &States, outline: &Outline) -> Option<Self> {
        let [found, found_in_loops] = take_census(checker, states);
        let is_flattened = !checker.has_calls;
        let mut outlines = vec![outline];
        let mut next = 0;
        while let Some(&caller) = outlines.get(next).filter(|_| is_flattened) {
            outlines.extend(caller.callees.iter().map(|&callee| &checker.facts.outlines[callee]));
            next += 1;
            if outlines.len() > MAX_INLINED_CALLS {
                return Some(Self { is_intact: [false; 4], has_lost_updates: true, is_flattened: false });
            }
        }
        let sum = |part: fn(&Outline) -> Census| {
            outlines.iter().fold(Census::default(), |sum, &it| sum.zip(part(it), u32::saturating_add))
        };
        let (wanted, wanted_in_loops) = (sum(|it| it.census), sum(|it| it.in_loops));
        if found == Census::default() && wanted.0[1..] != [0; 3] {
            return None;
        }
        // An update may become a load, or a loop round a compare-and-swap that starts with a load.
        let has_lost_updates = found.0[2] < wanted.0[2];
        let has_retries =
            checker.insts().filter_map(|inst| checker.site(inst)).any(|site| checker.may_retry(site));
        // Unrolling a loop copies accesses, which could make up for others that were removed.
        let may_be_unrolled = found_in_loops.zip(wanted_in_loops, u32::min) != wanted_in_loops
            || has_retries && wanted_in_loops != Census::default()
            || is_flattened && outlines.iter().any(|it| it.calls_in_loop);
        let is_loose = outlines.iter().any(|it| it.has_loose_accesses);
        let has_own_loads = !(checker.repertoire.has_invariant_loads || has_retries || has_lost_updates);
        let is_comparable = [has_own_loads && !is_loose, !is_loose, !is_loose, true];
        let is_intact =
            std::array::from_fn(|it| !may_be_unrolled && is_comparable[it] && found.0[it] == wanted.0[it]);
        Some(Self { is_intact, has_lost_updates, is_flattened })
    }

    fn keeps(&self, kind: Kind) -> bool {
        Census::column(kind).is_some_and(|column| self.is_intact[column])
    }

    /// The operations of a path with those of inlined callees, each with whether it is inlined.
    fn flatten(&self, checker: &Checker, path: &[Item]) -> Vec<(Operation, Item, bool)> {
        let mut work: Vec<_> = path.iter().rev().map(|&item| (item, false)).collect();
        let mut operations = Vec::new();
        while let Some((item, is_inlined)) = work.pop() {
            match item.event {
                Event::Operation(operation) => operations.push((operation, item, is_inlined)),
                Event::Call(callee) if self.is_flattened => {
                    let opening = checker.facts.outlines[callee].opening().iter().rev();
                    work.extend(opening.map(|&(mut inner)| {
                        inner.is_certain &= item.is_certain;
                        (inner, true)
                    }));
                }
                Event::Call(_) => {}
            }
        }
        operations
    }

    fn pattern(&self, checker: &Checker, path: &[Item]) -> Pattern {
        let mut operations = self.flatten(checker, path);
        // Whatever must run before an operation that is still there is there too.
        let last =
            operations.iter().rposition(|(operation, item, _)| item.is_certain || self.keeps(operation.kind));
        operations.truncate(last.map_or(0, |last| last + 1));
        let mut pattern = Pattern::default();
        for (operation, item, is_inlined) in operations {
            let before = pattern.total;
            if self.keeps(operation.kind) {
                pattern.total.add(operation.kind, item.bytes);
            }
            let is_there = self.keeps(operation.kind)
                || item.stays_atomic(is_inlined)
                    && !(operation.kind == Kind::Update && self.has_lost_updates);
            let goals = match operation.kind {
                Kind::Fence => [
                    operation.release.is_some().then_some(Goal::Release(operation.release)),
                    operation.acquire.is_some().then_some(Goal::Acquire(operation.acquire)),
                ],
                // A workgroup of one wave needs no barriers.
                Kind::Barrier | Kind::Signal => {
                    [self.keeps(operation.kind).then_some(Goal::Access(operation)), None]
                }
                _ => [(operation.atomic.is_some() && is_there).then_some(Goal::Access(operation)), None],
            };
            let through = pattern.total;
            pattern.stages.extend(goals.into_iter().flatten().map(|goal| Stage {
                goal,
                before,
                through,
                line: item.line,
            }));
        }
        pattern
    }
}

impl Goal {
    fn releases(self) -> bool {
        match self {
            Self::Access(operation) => operation.release.is_some() && operation.kind != Kind::Load,
            goal => matches!(goal, Self::Release(_)),
        }
    }

    fn stores(self) -> bool {
        matches!(self, Self::Access(Operation { kind: Kind::Store, .. }))
    }

    fn acquires(self) -> bool {
        match self {
            Self::Access(operation) => operation.acquire.is_some(),
            goal => matches!(goal, Self::Acquire(_)),
        }
    }
}

impl Pattern {
    fn asks_for_anything(&self) -> bool {
        self.stages.iter().any(|stage| !matches!(stage.goal, Goal::Access(it) if !it.asks_for_anything()))
    }

    /// A stage that is met too late makes a later one fail, so this is the nearest that can break the rule.
    fn line_to_blame(&self, stuck_at: usize, rule: Rule) -> u32 {
        let stages = &self.stages[..self.stages.len().min(stuck_at + 1)];
        let can_break = |stage: &&Stage| match rule {
            Rule::AcquireWithoutWait | Rule::AcquireWithoutInvalidation => stage.goal.acquires(),
            Rule::AtomicScopeTooNarrow | Rule::AtomicBeforeTranslation => true,
            _ => stage.goal.releases(),
        };
        stages.iter().rfind(can_break).or(stages.last()).map_or(0, |stage| stage.line)
    }
}

/// How far the best path has got.
#[derive(Clone, Copy, Default, PartialEq)]
struct Progress {
    stage: usize,
    passed: Census,
}

struct Search<'a> {
    checker: &'a Checker<'a>,
    states: &'a States,
    pattern: &'a Pattern,
    excused: &'a [Rule],
}

impl Search<'_> {
    /// The first stage that no path gets past, or one more than the last if the accesses after it are not found.
    fn stuck_at(mut self) -> Option<usize> {
        let (blocks, pattern) = (self.checker.blocks, self.pattern);
        let ends = solve(&mut self, blocks, Progress::default());
        let is_complete = |end: &Progress| end.stage == pattern.stages.len() && end.passed == pattern.total;
        (!ends.iter().any(is_complete)).then(|| ends.iter().map(|end| end.stage).max().unwrap_or(0))
    }

    /// Passes the next stage if `lacks` finds it here, complete.
    fn advance(&self, progress: &mut Progress, lacks: impl Fn(Goal) -> Option<Lacks>) -> bool {
        let Some(stage) = self.pattern.stages.get(progress.stage) else { return false };
        let has_passed = |column: usize| progress.passed.0[column] >= stage.before.0[column];
        let is_in_place = match stage.goal {
            goal if goal.releases() => (0..stage.before.0.len()).all(has_passed),
            goal if goal.stores() => Census::column(Kind::Store).is_none_or(has_passed),
            _ => true,
        };
        let is_complete =
            |lacks: Lacks| lacks.iter().all(|lack| lack.is_harmless || self.excused.contains(&lack.rule));
        let passes = is_in_place && lacks(stage.goal).is_some_and(is_complete);
        progress.stage += usize::from(passes);
        passes
    }

    /// The accesses that the pattern has after an acquire must all come after it. So must the stores after
    /// a release or an atomic store, or else any of them could pass for the atomic one.
    fn forget_early_accesses(&self, progress: &mut Progress) {
        let stage = &self.pattern.stages[progress.stage - 1];
        if stage.goal.acquires() {
            progress.passed = progress.passed.zip(stage.through, u32::min);
        } else if let Some(stores) =
            Census::column(Kind::Store).filter(|_| stage.goal.releases() || stage.goal.stores())
        {
            progress.passed.0[stores] = progress.passed.0[stores].min(stage.through.0[stores]);
        }
    }
}

impl Analysis for Search<'_> {
    type State = Progress;
    /// The progress at the end of the block.
    type Output = Progress;

    fn step(&mut self, progress: &mut Progress, inst: usize, end: &mut Progress) -> bool {
        let (checker, Some([before, after])) = (self.checker, self.states.around(inst)) else { return true };
        let pass_fences = |progress: &mut Progress, state| {
            let lacks = |goal| match goal {
                Goal::Release(order) => Some(checker.release_fence(state, order)),
                Goal::Acquire(order) => Some(checker.acquire_fence(state, order)),
                Goal::Access(_) => None,
            };
            while self.advance(progress, lacks) {
                self.forget_early_accesses(progress);
            }
        };
        pass_fences(progress, before);
        if let Some(site @ Site { kind, bytes, .. }) = checker.site(inst) {
            let passes = self.advance(progress, |goal| match goal {
                Goal::Access(operation) if kind != Kind::Wait && site.may_be(&operation) => {
                    Some(checker.lacks(site, &operation, before))
                }
                _ => None,
            });
            progress.passed.add(kind, bytes);
            progress.passed = progress.passed.zip(self.pattern.total, u32::min);
            if passes {
                self.forget_early_accesses(progress);
            }
        }
        pass_fences(progress, after);
        *end = *progress;
        true
    }

    /// Taking the best of each is more than any one path may have, which can only hide a fault.
    fn join(&self, progress: &mut Progress, other: &Progress) -> bool {
        let joined = Progress {
            stage: progress.stage.max(other.stage),
            passed: progress.passed.zip(other.passed, u32::max),
        };
        std::mem::replace(progress, joined) != joined
    }
}
