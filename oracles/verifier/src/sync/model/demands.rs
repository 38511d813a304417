//! What the code lacks for a release or an acquire at one place.

use std::collections::BTreeSet;

use smallvec::SmallVec;
use wavecheck_findings::Rule;
use wavecheck_isa::{Atomic, AtomicOp, Opcode};

use super::caches::{Demand, Freshness};
use super::state::{Pending, Since, State, Work};
use super::{Checker, Site};
use crate::facts::ordering::{Kind, Operation, Order, Place, Scope};
use crate::program::Flow;

/// A missing part of a code sequence.
#[derive(Clone, Copy)]
pub(super) struct Lack {
    pub rule: Rule,
    /// What is not waited for.
    pub pending: Option<Pending>,
    /// The scope that is not served.
    pub scope: Scope,
    /// Whether the wave ends before anything could notice.
    pub is_harmless: bool,
}

pub(super) type Lacks = SmallVec<[Lack; 2]>;

/// How closely a place in the code is tied to the release or acquire that it is held to.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    Exact,
    /// It belongs to an operation next to the fence. Loads of memory that never changes can come between.
    Adjacent,
}

/// How far an acquire has got on one path.
#[derive(Clone)]
struct Progress {
    pending: SmallVec<[Pending; 2]>,
    /// The invalidations that came after those were complete.
    freshness: Freshness,
    /// All the invalidations, and a part that one of them did not wait for.
    attempted: Freshness,
    overtaken: Option<Pending>,
}

impl Lack {
    fn of(rule: Rule, scope: Scope) -> Self {
        Self { rule, pending: None, scope, is_harmless: false }
    }

    /// How unlikely a compiler is to leave it out. Where an instruction does for none of the operations that it
    /// may have come from, it is taken for the one that needs the least assumed of the compiler.
    pub fn weight(&self) -> u32 {
        match self.rule {
            _ if self.is_harmless => 1,
            Rule::WriteBackWithoutWait => 10,
            Rule::ReleaseWithoutWait | Rule::ReleaseWithoutCopyWait => 100,
            _ => 1000,
        }
    }

    fn wait(rule: Rule, pending: Pending) -> Self {
        Self { pending: Some(pending), ..Self::of(rule, Scope::Wave) }
    }
}

impl Progress {
    /// What is missing if the acquire must be complete here.
    fn lacks(&self, cache_scope: Scope) -> impl Iterator<Item = Lack> {
        let is_missing = self.attempted.scope < cache_scope;
        let is_early = !is_missing && self.freshness.scope < cache_scope;
        let unfinished = self.pending.first().copied().or(self.overtaken.filter(|_| is_early));
        let wait = unfinished.map(|pending| Lack::wait(Rule::AcquireWithoutWait, pending));
        wait.into_iter().chain(is_missing.then(|| Lack::of(Rule::AcquireWithoutInvalidation, cache_scope)))
    }
}

impl Demand {
    fn waits_for(&self, pending: &Pending) -> bool {
        if pending.is_in_lds() { self.waits_for_lds } else { self.waits_for_global }
    }
}

impl Checker<'_> {
    /// What an instruction lacks to be this operation, given the state before it.
    pub(super) fn lacks(&self, site: Site, operation: &Operation, state: &State) -> Lacks {
        let (step, mut lacks) = (&self.program.steps[site.inst], Lacks::new());
        let own = |order: Order| match site.place {
            // Only the workgroup can see LDS, and an ordering of LDS alone asks for nothing.
            Place::Lds if !order.lds => Order::default(),
            Place::Lds => Order { scope: order.scope.min(Scope::Workgroup), ..order },
            _ => order,
        };
        if let Some(scope) = operation.atomic.map(|scope| self.caches.effective(scope))
            && site.reaches_global()
        {
            if self.caches.coherence(step, site.kind) < scope {
                lacks.push(Lack::of(Rule::AtomicScopeTooNarrow, scope));
            }
            if site.kind == Kind::Store && state.is_translating {
                lacks.push(Lack::of(Rule::AtomicBeforeTranslation, scope));
            }
        }
        if site.kind != Kind::Wait {
            self.release(state, own(operation.release), Some(site), Tie::Exact, &mut lacks);
            self.release(state, operation.fence_before, Some(site), Tie::Adjacent, &mut lacks);
        }
        if site.kind != Kind::Signal {
            self.acquire_after(site, own(operation.acquire), Tie::Exact, &mut lacks);
            self.acquire_after(site, operation.fence_after, Tie::Adjacent, &mut lacks);
        }
        lacks
    }

    /// What a release fence would lack in this state.
    pub(super) fn release_fence(&self, state: &State, order: Order) -> Lacks {
        let mut lacks = Lacks::new();
        self.release(state, order, None, Tie::Exact, &mut lacks);
        lacks
    }

    /// What an acquire fence would lack that ended in this state.
    pub(super) fn acquire_fence(&self, state: &State, order: Order) -> Lacks {
        let (demand, mut lacks) = (self.caches.acquire(order), Lacks::new());
        let [any, after_global, after_all] = state.freshness.map(|it| it.scope >= demand.cache_scope);
        let is_early = any && !(if demand.waits_for_lds { after_all } else { after_global });
        if is_early || state.pending.iter().any(|pending| pending.reads() && demand.waits_for(pending)) {
            lacks.push(Lack::of(Rule::AcquireWithoutWait, order.scope));
        }
        if !any {
            lacks.push(Lack::of(Rule::AcquireWithoutInvalidation, demand.cache_scope));
        }
        lacks
    }

    fn release(&self, state: &State, order: Order, site: Option<Site>, tie: Tie, lacks: &mut Lacks) {
        let mut demand = self.caches.release(order);
        let publishes = site.is_none_or(|site| site.kind != Kind::Load);
        let publishes_copies = publishes && demand.waits_for_lds;
        // LDS keeps its own operations in order.
        demand.waits_for_lds &= site.is_none_or(|site| site.place != Place::Lds);
        let writes_back = publishes && demand.cache_scope > Scope::Wave;
        for &pending in &state.pending {
            let rule = match pending.work {
                Work::Access(Kind::Load) if tie == Tie::Adjacent => None,
                Work::Access(_) => demand.waits_for(&pending).then_some(Rule::ReleaseWithoutWait),
                Work::CopyToLds => publishes_copies.then_some(Rule::ReleaseWithoutCopyWait),
                Work::WriteBack(scope) => {
                    (writes_back && scope >= demand.cache_scope).then_some(Rule::WriteBackWithoutWait)
                }
            };
            lacks.extend(rule.map(|rule| Lack::wait(rule, pending)));
        }
        // A load may have read another wave's store, which the release must pass on too.
        let is_written_back = match state.since_write_back[demand.cache_scope as usize] {
            Since::Nothing => true,
            Since::Loads => tie == Tie::Adjacent || site.is_some_and(|site| self.may_retry(site)),
            Since::WritesBy(inst) => site.is_some_and(|site| site.inst == inst && self.may_retry(site)),
            Since::Writes => false,
        };
        if writes_back && !is_written_back {
            lacks.push(Lack::of(Rule::ReleaseWithoutWriteBack, demand.cache_scope));
        }
    }

    /// A compare-and-swap may be the body of a loop that does one update, and the release and the acquire
    /// may stand outside that loop.
    pub(super) fn may_retry(&self, site: Site) -> bool {
        matches!(self.program.steps[site.inst].opcode(), Opcode::Atomic(Atomic { op: AtomicOp::CmpSwap, .. }))
    }

    /// Follows every path from an access until its acquire is complete, or something needs it to be.
    fn acquire_after(&self, site: Site, order: Order, tie: Tie, lacks: &mut Lacks) {
        if !order.is_some() {
            return;
        }
        let demand = self.caches.acquire(order);
        let pending = self.parts(site).filter(|part| demand.waits_for(part)).collect();
        let start = Progress {
            pending,
            freshness: Freshness::default(),
            attempted: Freshness::default(),
            overtaken: None,
        };
        let homes = (0..self.blocks.len()).filter(|&block| self.blocks[block].insts.contains(&site.inst));
        let mut work: Vec<_> = homes.map(|block| (block, site.inst + 1, start.clone())).collect();
        let mut seen = BTreeSet::new();
        'paths: while let Some((block, first, mut progress)) = work.pop() {
            for inst in first..self.blocks[block].insts.end {
                if progress.pending.is_empty() && progress.freshness.scope >= demand.cache_scope {
                    continue 'paths;
                }
                let step = &self.program.steps[inst];
                let next = self.site(inst);
                let is_retry = next.is_some_and(|next| {
                    self.may_retry(site) && (inst == site.inst || inst < site.inst && next.kind == Kind::Load)
                });
                if is_retry {
                    continue 'paths;
                }
                let may_pass = |next: Site| {
                    next.kind == Kind::Load && tie == Tie::Adjacent
                        || (site.place, next.place) == (Place::Lds, Place::Lds)
                };
                if matches!(step.flow, Flow::Call | Flow::Leave | Flow::End)
                    || next.is_some_and(|it| !may_pass(it))
                {
                    let is_harmless = step.flow == Flow::End && tie == Tie::Exact;
                    lacks.extend(progress.lacks(demand.cache_scope).map(|lack| Lack { is_harmless, ..lack }));
                    continue 'paths;
                }
                progress.pending.retain(|pending| pending.outlasts(step, self));
                for operation in self.caches.operations(step) {
                    self.caches.apply(&mut progress.attempted, operation);
                    match progress.pending.first() {
                        Some(&pending) => progress.overtaken = Some(pending),
                        None => self.caches.apply(&mut progress.freshness, operation),
                    }
                }
            }
            let ages: Vec<_> = progress.pending.iter().map(|pending| (pending.class, pending.age)).collect();
            for &next in &self.blocks[block].successors {
                if seen.insert((next, ages.clone(), progress.freshness, progress.attempted)) {
                    work.push((next, self.blocks[next].insts.start, progress.clone()));
                }
            }
        }
    }
}
