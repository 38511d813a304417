//! The search for launches that reach a function's stores, and both sides of its branches, without
//! undefined behaviour.
//!
//! It runs first guesses in the interpreter, and keeps each launch that reaches something new. Then it
//! takes a line that nothing has reached, or at which runs fail, and changes the inputs which that line
//! depends on. Last, it gives the best launch other data. It is seeded, and bounded in runs and steps.

use std::cmp::Reverse;

use fastrand::Rng;
use rustc_hash::FxHashSet;
use wavecheck_interp::{Coverage, Reach, Tally};
use wavecheck_launch::Values;

use super::candidate::Candidate;
use super::flow::Inputs;
use super::proposals::{Divergence, Proposals, SIZES, SOME_LANES};
use super::{Attempt, Runner, Source, Trial};

const MAX_RUNS: u32 = 400;
/// The search gives up after so many proposals without progress. It tries harder until some store has run.
const PATIENCE: u32 = 48;
const PATIENCE_WITHOUT_A_STORE: u32 = 240;
/// A run of up to so many steps is cheap. Much longer ones get their time only after so many were cut short.
const SHORT_RUN: u64 = 100_000;
/// The same for a function that is not a kernel, which one wave runs.
const SHORT_CALL: u64 = 2_000;
const SHORT_TRIES: u32 = 8;
/// A file can have thousands of functions, so each gets only this part of a kernel's budget.
const CALL_BUDGET_SHARE: u64 = 16;
/// Once a store has run, what a run may take and what each further stage of the search may, as multiples
/// of the first run that reached it.
const RUN_ALLOWANCE: u64 = 4;
const STAGE_ALLOWANCE: u64 = 24;
/// Enough to draw the buffers for some dozens of short runs.
const LEAST_STAGE: u64 = 150_000;
/// Drawing so many bytes of input costs about as much as one step.
const BYTES_PER_STEP: u64 = 64;
/// How often one candidate's memory is enlarged.
const MAX_ENLARGEMENTS: u32 = 8;
/// The search ends once the launches that it has kept hold this much.
const MAX_KEPT_BYTES: usize = 96 << 20;
/// Smaller workgroups are tried only after so many failures with the whole one.
const FAILURES_BEFORE_SHRINKING: u32 = 64;
/// A shader leaves early if these end all its lanes. Only with few lanes do inputs come close to that.
pub(crate) const KILLS: [&str; 2] = ["llvm.amdgcn.kill", "llvm.amdgcn.wqm.demote"];
const VARIATIONS: [Values; 7] = [
    Values::Edges,
    Values::Random,
    Values::Mixed,
    Values::Scaled,
    Values::Edges,
    Values::Small,
    Values::Special,
];

/// What a search found.
#[derive(Default)]
pub(crate) struct Found {
    pub kept: Vec<Attempt>,
    /// The run that got furthest, of those that gave no result.
    pub failure: Option<Attempt>,
    /// What the best of the kept runs was made from.
    pub best_candidate: Option<Candidate>,
}

pub(crate) struct Search<'a> {
    runner: &'a Runner<'a>,
    proposals: &'a Proposals<'a>,
    rng: Rng,
    tried: FxHashSet<Candidate>,
    /// The best level that any kept run has reached in each respect: see [`levels`].
    best: Vec<u32>,
    /// The candidate of each kept run.
    parents: Vec<Candidate>,
    /// The latest of the failures that got furthest, and how far that was.
    closest: Option<(Candidate, Setback)>,
    found: Found,
    runs: u32,
    /// How many runs reached their limit.
    cut_short: u32,
    /// What is left for this stage.
    steps_left: u64,
    /// The steps of the first run that reached a store, or [`SHORT_RUN`] if that is more.
    yardstick: Option<u64>,
}

impl Found {
    /// The launch that reached most or, if none has a result, the one that came closest.
    pub fn best(&self) -> Option<&Attempt> {
        self.best_index().map(|index| &self.kept[index]).or(self.failure.as_ref())
    }

    fn best_index(&self) -> Option<usize> {
        (0..self.kept.len())
            .max_by_key(|&index| (levels(&self.kept[index].coverage).sum::<u32>(), Reverse(index)))
    }
}

/// Where and how a run failed.
#[derive(Clone, Copy)]
struct Setback {
    line: u32,
    is_race: bool,
    is_too_long: bool,
    progress: usize,
}

impl<'a> Search<'a> {
    pub fn run(runner: &'a Runner<'a>, proposals: &'a Proposals<'a>) -> Result<Found, String> {
        let (tried, best, parents, closest, found) = Default::default();
        let (rng, steps_left) = (
            Rng::with_seed(proposals.seed),
            runner.options.max_steps.max(STAGE_ALLOWANCE * SHORT_RUN.min(runner.options.max_steps))
                / if proposals.callers.is_some() { CALL_BUDGET_SHARE } else { 1 },
        );
        let mut search = Self {
            runner,
            proposals,
            rng,
            tried,
            best,
            parents,
            closest,
            found,
            runs: 0,
            cut_short: 0,
            steps_left,
            yardstick: None,
        };
        search.guess()?;
        search.explore()?;
        search.found.best_candidate = search.found.best_index().map(|best| search.parents[best].clone());
        search.vary()?;
        Ok(search.found)
    }

    fn guess(&mut self) -> Result<(), String> {
        let uniform = Divergence { numbers: false, pointers: false };
        if self.proposals.callers.is_some() {
            for (numbers, pointers) in [(true, true), (true, false), (false, true), (false, false)] {
                let candidate = self.proposals.first_guess(SIZES[0], Divergence { numbers, pointers });
                self.attempt(candidate, true, self.run_limit())?;
            }
        }
        for size in SIZES {
            let setback = self.attempt(self.proposals.first_guess(size, uniform), false, self.run_limit())?;
            if setback.is_some_and(|setback| setback.is_too_long) {
                break;
            }
        }
        Ok(())
    }

    fn explore(&mut self) -> Result<(), String> {
        let mut since_progress = 0;
        while self.has_budget() {
            let lacks_store = self.yardstick.is_none() && !self.runner.program.stores().is_empty();
            let is_urgent = self.parents.is_empty() || lacks_store;
            if since_progress >= if is_urgent { PATIENCE_WITHOUT_A_STORE } else { PATIENCE } {
                break;
            }
            let Some(candidate) = self.propose(since_progress) else { break };
            let kept = self.parents.len();
            self.attempt(candidate, false, self.run_limit())?;
            since_progress = if self.parents.len() > kept { 0 } else { since_progress + 1 };
        }
        Ok(())
    }

    /// `None` if nothing is left to aim at.
    fn propose(&mut self, failures: u32) -> Option<Candidate> {
        let (proposals, hints) = (self.proposals, self.proposals.hints);
        let goals = self.goals();
        let repairs = self.parents.is_empty() || (!goals.is_empty() && self.rng.u8(..3) == 0);
        if let Some((mut candidate, setback)) = self.closest.clone().filter(|_| repairs) {
            let inputs = if setback.is_too_long { hints.steering } else { hints.steering_at(setback.line) };
            let has_arguments = proposals.can_change(inputs & Inputs::ARGUMENTS);
            let may_shrink =
                self.parents.is_empty() && (!has_arguments || failures >= FAILURES_BEFORE_SHRINKING);
            if setback.is_race
                && self.rng.u8(..4) != 0
                && proposals.separate(&mut candidate, inputs, &mut self.rng)
            {
                return Some(candidate);
            }
            let alone = proposals.alone(&candidate).filter(|alone| !self.tried.contains(alone));
            if let Some(alone) = alone.filter(|_| may_shrink && (setback.is_race || failures % 16 == 15)) {
                return Some(alone);
            }
            // What led to the line may matter more than what the line reads.
            let inputs =
                if has_arguments && self.rng.u8(..4) != 0 { inputs } else { inputs | hints.steering };
            let inputs =
                if may_shrink { inputs | Inputs::BLOCK } else { inputs & (Inputs::ARGUMENTS | Inputs::GRID) };
            if proposals.mutate(&mut candidate, inputs, &mut self.rng)
                || (self.parents.is_empty() && failures < 16)
            {
                return Some(candidate);
            }
        }
        let inputs = *self.rng.choice(&goals)?;
        let newest = self.parents.len().checked_sub(1)?;
        let mut candidate =
            self.parents[if self.rng.bool() { newest } else { self.rng.usize(..=newest) }].clone();
        let inputs =
            if self.rng.u8(..5) == 0 { inputs | (hints.steering & Inputs::ARGUMENTS) } else { inputs };
        proposals.mutate(&mut candidate, inputs, &mut self.rng);
        Some(candidate)
    }

    /// For each thing that is yet to be reached or compared, the inputs that could bring that about.
    fn goals(&self) -> Vec<Inputs> {
        let (program, hints, kept) = (self.runner.program, self.proposals.hints, &self.found.kept);
        let is_taken = |side: usize| kept.iter().any(|it| it.coverage.taken[side]);
        let sides = program.sides().iter().enumerate();
        let reached =
            FxHashSet::from_iter(sides.clone().filter(|&(side, _)| is_taken(side)).map(|(_, it)| it.line));
        let untaken = sides.filter(|&(side, it)| it.is_edge && !is_taken(side) && reached.contains(&it.line));
        // A loop's counter depends on no input, though its bound does.
        let or_any = |inputs: Inputs| if self.proposals.can_change(inputs) { inputs } else { hints.steering };
        let mut goals = Vec::from_iter(untaken.map(|(_, side)| hints.steering_at(side.line)).map(or_any));
        let lacks_value = |bytes: Tally| bytes.changed == 0 && bytes.fixed + bytes.nan + bytes.poison > 0;
        for (index, store) in program.stores().iter().enumerate() {
            let mut bytes = Tally::default();
            kept.iter().for_each(|it| bytes += it.coverage.stores[index].bytes);
            if reached.contains(&store.line)
                && kept.iter().all(|it| it.coverage.stores[index].reach == Reach::NeverRan)
            {
                goals.push(hints.steering_at(store.line));
            } else if lacks_value(bytes) || (bytes.fixed == 0 && bytes.open > 0 && self.runs < PATIENCE / 2) {
                goals.push(hints.read_at(store.line) & Inputs::ARGUMENTS);
            }
        }
        if kept.iter().all(|it| it.coverage.result.fixed == 0)
            && kept.iter().any(|it| lacks_value(it.coverage.result))
        {
            goals.push(hints.used & Inputs::ARGUMENTS);
        }
        goals.retain(|&inputs| self.proposals.can_change(inputs));
        goals
    }

    /// Runs the best launches on other shapes and data, which are what finds most miscompiles.
    fn vary(&mut self) -> Result<(), String> {
        let (proposals, hints) = (self.proposals, self.proposals.hints);
        let Some((best, kept)) = self.found.best_index().map(|best| (best, &self.found.kept[best])) else {
            return Ok(());
        };
        let (base, steps) = (self.parents[best].clone(), kept.coverage.steps.max(self.short_run()));
        let (max_steps, base_progress) = (RUN_ALLOWANCE * steps, progress(&kept.coverage));
        self.steps_left = (STAGE_ALLOWANCE * steps).max(LEAST_STAGE);
        let mut bases = vec![base.clone()];
        // Divergent arguments give a call many values at once, and uniform ones take other paths.
        let ends = [self.parents.first(), self.parents.last()].into_iter().flatten();
        bases.extend(ends.filter(|_| proposals.callers.is_some()).cloned());
        // Other data may leave out a branch that only some other launch takes.
        let is_taken = kept.coverage.taken.clone();
        let has_more =
            |it: &&Attempt| it.coverage.taken.iter().zip(&is_taken).any(|(theirs, ours)| *theirs && !ours);
        let others = self.found.kept.iter().zip(&self.parents).filter(|(it, _)| has_more(it));
        let others = Vec::from_iter(others.map(|(_, parent)| parent.clone()).take(8));
        for candidate in proposals.reshaped(&base) {
            self.attempt(candidate, true, 2 * max_steps + steps)?;
        }
        for base in bases {
            for (seed, values) in (1..).zip(VARIATIONS) {
                let may_mask = proposals.callers.is_some() && proposals.template.given.exec.is_none();
                let exec = base.exec.or(Some(SOME_LANES).filter(|_| may_mask && seed % 2 == 0));
                let base = Candidate { exec, ..base.clone() };
                // Some variations change what branches depend on too, and fall back if that skips the work.
                let (bold, kept) =
                    (proposals.varied(&base, values, hints.addressing, seed, &[]), self.parents.len());
                if seed <= 3 || proposals.callers.is_some() {
                    self.attempt(bold, true, max_steps)?;
                }
                if self.found.kept.get(kept).is_none_or(|it| 2 * progress(&it.coverage) < base_progress) {
                    self.attempt(
                        proposals.varied(&base, values, hints.steering, seed, &[]),
                        true,
                        max_steps,
                    )?;
                }
            }
        }
        if self.runner.module.calls_any(proposals.function, &KILLS) {
            let divergent = self.parents[0].clone();
            for candidate in proposals.in_pairs_of_lanes(&divergent) {
                self.attempt(candidate, true, max_steps)?;
            }
        }
        for other in others {
            self.attempt(proposals.varied(&other, Values::Mixed, hints.steering, 7, &[]), true, max_steps)?;
        }
        Ok(())
    }

    fn short_run(&self) -> u64 {
        if self.proposals.callers.is_some() { SHORT_CALL } else { SHORT_RUN }
    }

    /// The most steps for the next run.
    fn run_limit(&self) -> u64 {
        let may_be_shorter = self.proposals.can_change(self.proposals.hints.steering);
        match self.yardstick {
            Some(steps) => RUN_ALLOWANCE * steps,
            None if may_be_shorter && self.cut_short < SHORT_TRIES => RUN_ALLOWANCE * self.short_run(),
            None if may_be_shorter && self.proposals.callers.is_some() => self.steps_left / 2,
            None => u64::MAX,
        }
    }

    fn has_budget(&self) -> bool {
        self.runs < MAX_RUNS && self.steps_left > 0 && !self.is_full(MAX_KEPT_BYTES / 2)
    }

    fn is_full(&self, limit: usize) -> bool {
        self.found.kept.iter().map(|kept| kept.trial.bytes()).sum::<usize>() > limit
    }

    /// Runs a candidate, with more memory if it needs that, and keeps it if it is new or `is_wanted`.
    /// The error is a launch that the user's own part makes impossible.
    fn attempt(
        &mut self,
        mut candidate: Candidate,
        is_wanted: bool,
        max_steps: u64,
    ) -> Result<Option<Setback>, String> {
        let (template, mut enlargements) = (self.proposals.template, 0);
        if self.steps_left == 0 || self.is_full(MAX_KEPT_BYTES) || !self.tried.insert(candidate.clone()) {
            return Ok(None);
        }
        let attempt = loop {
            let spec = template.fill(&candidate);
            let launch = match spec.build() {
                Err(_) if self.runs > 0 => return Ok(None),
                launch => launch?,
            };
            let attempt = self.runner.attempt(Trial { launch, source: Source::Spec(spec) }, max_steps);
            self.runs += 1;
            let cost = attempt.coverage.steps + attempt.trial.bytes() as u64 / BYTES_PER_STEP;
            self.steps_left = self.steps_left.saturating_sub(cost);
            let wants_more =
                attempt.outcome.is_err() && enlargements < MAX_ENLARGEMENTS && self.steps_left > 0;
            if !wants_more
                || !template.grow(&mut candidate, &attempt.trial.launch, &attempt.coverage.overruns)
            {
                break attempt;
            }
            enlargements += 1;
        };
        self.tried.insert(candidate.clone());
        let Err(failure) = &attempt.outcome else {
            self.best.resize(levels(&attempt.coverage).count(), 0);
            let raise = |(best, level): (&mut u32, u32)| std::mem::replace(best, level.max(*best)) < level;
            let is_new = self
                .best
                .iter_mut()
                .zip(levels(&attempt.coverage))
                .map(raise)
                .fold(false, |any, it| any | it);
            if self.yardstick.is_none()
                && (attempt.has_output()
                    || (attempt.coverage.result.fixed > 0 && self.runner.program.stores().is_empty()))
            {
                let steps = attempt.coverage.steps.max(self.short_run());
                (self.yardstick, self.steps_left) = (Some(steps), (STAGE_ALLOWANCE * steps).max(LEAST_STAGE));
            }
            if is_new || is_wanted || self.parents.is_empty() {
                self.parents.push(candidate);
                self.found.kept.push(attempt);
            }
            return Ok(None);
        };
        let setback = Setback {
            line: failure.line,
            is_race: attempt.coverage.had_race,
            is_too_long: attempt.coverage.steps > self.runner.options.max_steps.min(max_steps),
            progress: progress(&attempt.coverage),
        };
        if setback.is_too_long && max_steps < self.runner.options.max_steps {
            // It may be tried again under a higher limit.
            self.cut_short += 1;
            self.tried.retain(|it| self.yardstick.is_some() || *it != candidate);
        }
        if self.closest.as_ref().is_none_or(|(_, closest)| setback.progress > closest.progress) {
            self.found.failure = Some(attempt);
        }
        if self
            .closest
            .as_ref()
            .is_none_or(|(_, closest)| setback.progress >= closest.progress && !setback.is_too_long)
        {
            self.closest = Some((candidate, setback));
        }
        Ok(Some(setback))
    }
}

/// How far a run came.
fn progress(coverage: &Coverage) -> usize {
    let stores = coverage.stores.iter().filter(|store| store.reach != Reach::NeverRan);
    coverage.taken.iter().filter(|&&is_taken| is_taken).count() + stores.count()
}

/// How well a run did in each respect: whether it took each side, and for each store and the result,
/// whether it ran and how many bytes it changed to a fixed value, in powers of four.
fn levels(coverage: &Coverage) -> impl Iterator<Item = u32> {
    let of_bytes =
        |bytes: Tally| u32::from(bytes.fixed > 0) + bytes.changed.checked_ilog(4).map_or(0, |log| log + 1);
    let stores = coverage.stores.iter().map(move |store| store.reach as u32 + of_bytes(store.bytes));
    coverage
        .taken
        .iter()
        .map(|&is_taken| u32::from(is_taken))
        .chain(stores)
        .chain([of_bytes(coverage.result)])
}
