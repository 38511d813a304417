//! What is unfinished, unwritten or stale at each instruction, over all paths.

use smallvec::SmallVec;
use wavecheck_isa::{Control, Counter, Features, Opcode, Unit, Waits};

use super::caches::{CacheOperation, Freshness};
use super::{Checker, Site};
use crate::dataflow::{Analysis, solve};
use crate::facts::ordering::{Kind, Scope};
use crate::program::{Flow, Step};
use crate::sync::waits::finishes_after;

#[derive(Clone, Default, PartialEq)]
pub(super) struct State {
    /// The youngest outstanding operation of each sort. A wait that covers it covers the older ones.
    pub pending: SmallVec<[Pending; 4]>,
    /// For each scope, what global memory has seen since the latest write-back that serves it.
    pub since_write_back: [Since; Scope::System as usize + 1],
    /// The invalidations since the latest access: all of them, those that came after all reads of global
    /// memory were complete, and those that came after all reads of LDS were too.
    pub freshness: [Freshness; 3],
    /// Whether every path has passed an invalidation for the whole agent.
    pub has_acquired: bool,
    /// Whether a vector access may still be replayed, on a target that counts translations.
    pub is_translating: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Pending {
    pub work: Work,
    pub class: Counter,
    pub is_flat: bool,
    /// How many operations that finish after it have certainly been issued on its counter.
    pub age: u8,
    /// It is `None` for the work of another function.
    pub inst: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Work {
    Access(Kind),
    CopyToLds,
    WriteBack(Scope),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Since {
    Nothing,
    Loads,
    /// Writes by this one instruction, and perhaps loads.
    WritesBy(usize),
    #[default]
    Writes,
}

/// The states on both sides of each instruction of a function.
pub(super) struct States {
    first: usize,
    states: Vec<Option<[State; 2]>>,
}

impl States {
    pub fn of(checker: &Checker) -> Self {
        let mut entry = State::default();
        if checker.routine.facts.is_entry == Some(false) {
            entry.allow_for(&[Counter::Load, Counter::Store, Counter::Lds]);
        }
        let insts = &checker.function().insts;
        let mut states: Vec<Option<[State; 2]>> = vec![None; insts.len()];
        // An instruction can be in several copies of its block.
        for (inst, sides) in solve(&mut Tracker(checker), checker.blocks, entry).into_iter().flatten() {
            match &mut states[inst - insts.start] {
                Some(known) => known.iter_mut().zip(&sides).for_each(|(known, side)| _ = known.join(side)),
                unknown => *unknown = Some(sides),
            }
        }
        Self { first: insts.start, states }
    }

    /// The states before and after an instruction, if it can be reached.
    pub fn around(&self, inst: usize) -> Option<&[State; 2]> {
        self.states[inst - self.first].as_ref()
    }
}

impl Pending {
    pub fn new(work: Work, class: Counter, inst: Option<usize>) -> Self {
        Self { work, class, is_flat: false, age: 0, inst: inst.map(|inst| inst as u32) }
    }

    fn is_covered(&self, waits: &Waits, checker: &Checker) -> bool {
        waits.get(self.class.on(checker.program.machine.target)).is_some_and(|count| count <= self.age)
    }

    /// Moves past an instruction, and says whether the operation may still be outstanding.
    pub fn outlasts(&mut self, step: &Step, checker: &Checker) -> bool {
        let target = checker.program.machine.target;
        self.age += u8::from(finishes_after(
            checker.program,
            step,
            self.class,
            self.is_flat,
            checker.caches.has_flat_lds(),
        ));
        self.age < self.class.limit(target)
            && !Waits::of(step.inst, target).is_some_and(|waits| self.is_covered(&waits, checker))
    }

    pub fn is_in_lds(&self) -> bool {
        self.class == Counter::Lds
    }

    pub fn reads(&self) -> bool {
        matches!(self.work, Work::Access(Kind::Load | Kind::Update))
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.work, self.class, self.is_flat) == (other.work, other.class, other.is_flat)
    }
}

impl Since {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            (Self::WritesBy(a), Self::WritesBy(b)) if a != b => Self::Writes,
            _ => self.max(other),
        }
    }
}

impl State {
    fn add(&mut self, pending: Pending) {
        self.pending.retain(|old| !old.is_like(&pending));
        self.pending.push(pending);
    }

    /// Another function may have left updates outstanding on these counters.
    fn allow_for(&mut self, classes: &[Counter]) {
        for &class in classes {
            self.add(Pending::new(Work::Access(Kind::Update), class, None));
        }
    }

    fn join(&mut self, other: &Self) -> bool {
        let old = self.clone();
        for theirs in &other.pending {
            match self.pending.iter_mut().find(|ours| ours.is_like(theirs)) {
                Some(ours) if ours.age <= theirs.age => {}
                Some(ours) => *ours = *theirs,
                None => self.pending.push(*theirs),
            }
        }
        for (ours, theirs) in self.since_write_back.iter_mut().zip(other.since_write_back) {
            *ours = ours.join(theirs);
        }
        for (ours, theirs) in self.freshness.iter_mut().zip(other.freshness) {
            *ours = Freshness {
                scope: ours.scope.min(theirs.scope),
                has_outer: ours.has_outer && theirs.has_outer,
            };
        }
        self.has_acquired &= other.has_acquired;
        self.is_translating |= other.is_translating;
        *self != old
    }
}

struct Tracker<'a>(&'a Checker<'a>);

impl Analysis for Tracker<'_> {
    type State = State;
    type Output = Vec<(usize, [State; 2])>;

    fn step(&mut self, state: &mut State, inst: usize, seen: &mut Self::Output) -> bool {
        let (checker, before) = (self.0, state.clone());
        let step = &checker.program.steps[inst];
        state.pending.retain(|pending| pending.outlasts(step, checker));
        self.follow_translations(state, inst);
        if step.flow == Flow::Call {
            // A callee waits for all but stores, where those have a counter of their own.
            *state = State { has_acquired: state.has_acquired, ..State::default() };
            if checker.program.machine.has(Features::STORE_COUNTER) {
                state.allow_for(&[Counter::Store]);
            }
        } else if let Some(site) = checker.site(inst) {
            self.access(state, site);
        } else if !checker.program.is_in_asm(inst) {
            let is_copy =
                matches!(step.opcode(), Opcode::LdsCopy(..)) && step.info.counters.contains(&Counter::Load);
            if is_copy && !checker.repertoire.has_async_copies {
                state.add(Pending::new(Work::CopyToLds, Counter::Load, Some(inst)));
            }
            for operation in checker.caches.operations(step) {
                self.cache_operation(state, operation, inst);
            }
        }
        seen.push((inst, [before, state.clone()]));
        true
    }

    fn join(&self, state: &mut State, other: &State) -> bool {
        state.join(other)
    }
}

impl Tracker<'_> {
    fn access(&self, state: &mut State, site: Site) {
        self.0.parts(site).for_each(|pending| state.add(pending));
        state.freshness = Default::default();
        let since = match site.kind {
            _ if !site.reaches_global() => Since::Nothing,
            Kind::Load => Since::Loads,
            _ => Since::WritesBy(site.inst),
        };
        state.since_write_back = state.since_write_back.map(|earlier| earlier.join(since));
    }

    fn cache_operation(&self, state: &mut State, operation: CacheOperation, inst: usize) {
        if let CacheOperation::WriteBack(scope) = operation {
            state.since_write_back[..=scope as usize].fill(Since::Nothing);
            return state.add(Pending::new(Work::WriteBack(scope), Counter::Store, Some(inst)));
        }
        let reads = |in_lds: bool| state.pending.iter().any(|it| it.reads() && it.is_in_lds() == in_lds);
        let counts = [true, !reads(false), !reads(false) && !reads(true)];
        for (freshness, _) in state.freshness.iter_mut().zip(counts).filter(|&(_, counts)| counts) {
            self.0.caches.apply(freshness, operation);
        }
        state.has_acquired |= state.freshness[0].scope >= Scope::Agent;
    }

    /// As in [`crate::sync::waits`], but of the latest access alone.
    fn follow_translations(&self, state: &mut State, inst: usize) {
        let (program, step) = (self.0.program, &self.0.program.steps[inst]);
        if !self.0.may_replay {
            return;
        }
        state.is_translating = match (Waits::of(step.inst, program.machine.target), step.opcode()) {
            (Some(waits), _) => {
                let ends = |counter| waits.get(counter) == Some(0);
                state.is_translating
                    && ![Counter::Translation, Counter::Load, Counter::Store].into_iter().any(ends)
            }
            (_, Opcode::Control(Control::Nop | Control::DelayAlu | Control::WaitAlu | Control::Clause)) => {
                state.is_translating
            }
            _ if matches!(step.unit(), Unit::Control | Unit::Smem) => false,
            _ => state.is_translating || self.0.site(inst).is_some_and(Site::reaches_global),
        };
    }
}
