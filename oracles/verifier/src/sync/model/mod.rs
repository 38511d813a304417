//! Holds fences and atomics to the code sequences of AMDGPUUsage.
//!
//! A release waits for earlier accesses and, if its scope is wide enough, writes the caches back and waits
//! for that. An acquire waits for its atomic and then invalidates the caches. [`caches`] says which scope
//! needs what, [`state`] follows what has been done on every path, and [`demands`] compares the two.
//!
//! The assembly does not say where the IR's operations went, so the check comes from both sides:
//!
//! - Each atomic and barrier in the assembly must do for at least one operation that it may have come from.
//! - Each operation of the IR that cannot have been removed must be found; see [`sequences`].

mod caches;
mod demands;
mod scalar_loads;
mod sequences;
mod state;

use wavecheck_findings::Rule;
use wavecheck_isa::{Control, Counter, Features, Function, KernelDescriptor, Opcode, PairOp, Space};

use self::caches::Caches;
use self::demands::Lack;
use self::state::{Pending, States, Work};
use super::waits::{is_flat, may_replay_groups};
use crate::facts::ordering::{Kind, Operation, Place, Repertoire, Scope};
use crate::program::{Block, Program, Routine};
use crate::values::Summary;
use crate::{Facts, Violation};

struct Checker<'a> {
    program: &'a Program<'a>,
    facts: &'a Facts,
    index: usize,
    routine: &'a Routine<'a>,
    blocks: &'a [Block],
    repertoire: &'a Repertoire,
    caches: Caches,
    has_calls: bool,
    /// Whether accesses may be replayed in groups until they are translated.
    may_replay: bool,
}

/// A barrier, or an access to memory that threads share, which the compiler emitted.
#[derive(Clone, Copy)]
struct Site {
    inst: usize,
    kind: Kind,
    place: Place,
    bytes: u32,
}

/// Checks the function with this index. `kernels` gives the descriptors of those that can reach it.
pub(super) fn check(
    program: &Program,
    facts: &Facts,
    index: usize,
    blocks: &[Block],
    summary: &Summary,
    kernels: &[&KernelDescriptor],
) -> Vec<Violation> {
    let (routine, machine) = (&program.routines[index], program.machine);
    let ordering = facts.ordering(&program.module.functions[index].name);
    let Some((outline, repertoire)) =
        ordering.filter(|(_, it)| it.operations.iter().any(Operation::asks_for_anything))
    else {
        return Vec::new();
    };
    let is_one_wave = routine.facts.largest_workgroup <= machine.lanes();
    let Some(caches) = Caches::new(machine.target, kernels.iter().copied(), is_one_wave) else {
        return Vec::new();
    };
    let may_replay = machine.has(Features::TRANSLATION_COUNTER) && may_replay_groups(program, routine);
    let has_calls = !summary.calls.is_empty();
    let checker =
        Checker { program, facts, index, routine, blocks, repertoire, caches, has_calls, may_replay };
    let states = States::of(&checker);

    let mut violations = checker.check_sites(&states);
    let known = violations.iter().map(|violation| match violation.rule {
        Rule::StorePendingAtBarrier => Rule::ReleaseWithoutWait,
        rule => rule,
    });
    for (rule, line) in sequences::check(&checker, &states, outline, &Vec::from_iter(known)) {
        let Function { name, line: start, .. } = checker.function();
        let message =
            format!("{}: `{name}` has no complete sequence for line {line} of the IR", rule.summary());
        violations.push(Violation::new(rule, Some(index), *start, message));
    }
    violations.extend(scalar_loads::check(&checker, &states).into_iter().map(|inst| {
        let message = format!(
            "{} follows an acquire, which does not invalidate the scalar cache that it reads",
            program.mnemonic(inst)
        );
        Violation::at(program.module, inst, Rule::ScalarLoadAfterAcquire, message)
    }));
    violations
}

impl Site {
    fn reaches_global(self) -> bool {
        matches!(self.kind, Kind::Load | Kind::Store | Kind::Update) && self.place != Place::Lds
    }

    fn may_be(self, operation: &Operation) -> bool {
        let is_half_of_barrier =
            operation.kind == Kind::Barrier && matches!(self.kind, Kind::Signal | Kind::Wait);
        // A compiler may find which memory a flat pointer is to.
        (self.kind == operation.kind || is_half_of_barrier)
            && (operation.place == Place::Any || self.place == operation.place)
    }
}

impl Checker<'_> {
    fn function(&self) -> &Function {
        &self.program.module.functions[self.index]
    }

    /// The instructions that can run.
    fn insts(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().flat_map(|block| block.insts.clone())
    }

    /// Buffer instructions are left out. They come from intrinsics with no ordering, or reach the stack.
    fn site(&self, inst: usize) -> Option<Site> {
        let opcode = self.program.steps[inst].opcode();
        let (kind, bytes) = match opcode {
            Opcode::Load(transfer) => (Kind::Load, transfer.width.bytes()),
            Opcode::Store(transfer) => (Kind::Store, transfer.width.bytes()),
            Opcode::Atomic(_) => (Kind::Update, 0),
            Opcode::LdsPair(pair) => match pair.op {
                PairOp::Load => (Kind::Load, 2 * pair.width.bytes()),
                PairOp::Store => (Kind::Store, 2 * pair.width.bytes()),
                PairOp::Swap => (Kind::Update, 0),
            },
            Opcode::Control(Control::Barrier) => (Kind::Barrier, 0),
            Opcode::Control(Control::BarrierSignal | Control::BarrierSignalIsfirst) => (Kind::Signal, 0),
            Opcode::Control(Control::BarrierWait) => (Kind::Wait, 0),
            _ => return None,
        };
        let place = match opcode.space() {
            Some(Space::Global) => Place::Global,
            Some(Space::Lds) => Place::Lds,
            Some(Space::Flat) | None => Place::Any,
            Some(_) => return None,
        };
        (!self.program.is_in_asm(inst)).then_some(Site { inst, kind, place, bytes })
    }

    /// What an access has outstanding on each of its counters once it is issued.
    fn parts(&self, site: Site) -> impl Iterator<Item = Pending> {
        let step = &self.program.steps[site.inst];
        let is_flat = is_flat(step);
        let counts = move |class: &Counter| match class {
            Counter::Lds => !is_flat || self.caches.has_flat_lds(),
            class => matches!(class, Counter::Load | Counter::Store),
        };
        let classes = step.info.counters.iter().copied().filter(counts);
        classes.map(move |class| Pending {
            is_flat,
            ..Pending::new(Work::Access(site.kind), class, Some(site.inst))
        })
    }

    /// Holds each atomic and barrier to the least that the IR can have asked of it.
    fn check_sites(&self, states: &States) -> Vec<Violation> {
        let mut violations = Vec::new();
        for site in self.function().insts.clone().filter_map(|inst| self.site(inst)) {
            let is_plain = matches!(site.kind, Kind::Load | Kind::Store)
                && !self.caches.is_marked(&self.program.steps[site.inst]);
            let Some([before, _]) = states.around(site.inst).filter(|_| !is_plain) else { continue };
            let candidates = self.repertoire.operations.iter().filter(|operation| site.may_be(operation));
            let lacks = candidates.map(|operation| self.lacks(site, operation, before));
            let mut lacks =
                lacks.min_by_key(|lacks| lacks.iter().map(Lack::weight).sum::<u32>()).unwrap_or_default();
            lacks.sort_by_key(|lack| (lack.rule, lack.is_harmless));
            lacks.dedup_by_key(|lack| lack.rule);
            violations.extend(lacks.into_iter().map(|lack| self.violation(site, lack)));
        }
        violations
    }

    fn violation(&self, site: Site, lack: Lack) -> Violation {
        let (program, name) = (self.program, self.program.mnemonic(site.inst));
        let scope = match lack.scope {
            Scope::Wave => "wave",
            Scope::Workgroup => "workgroup",
            Scope::Cluster => "cluster",
            Scope::Agent => "agent",
            Scope::System => "system",
        };
        let (earlier, wait) =
            lack.pending.map_or_else(Default::default, |Pending { class, age, inst, .. }| {
                let named = |inst| format!("{} at line {}", program.mnemonic(inst), program.line(inst));
                let earlier =
                    inst.map_or("the accesses of another function".into(), |inst| named(inst as usize));
                (earlier, format!("it needs a wait for {} <= {age}", class.name(program.machine.target)))
            });
        let is_barrier = matches!(site.kind, Kind::Barrier | Kind::Signal);
        let rule = match lack.rule {
            Rule::ReleaseWithoutWait if is_barrier => Rule::StorePendingAtBarrier,
            rule => rule,
        };
        let mut message = match rule {
            Rule::AtomicScopeTooNarrow => {
                format!("{name} is atomic for the {scope}, but its cache bits serve less")
            }
            Rule::AtomicBeforeTranslation => {
                format!(
                    "{name} is atomic, and runs while an earlier access may still be replayed: it needs a wait for xcnt <= 0"
                )
            }
            Rule::ReleaseWithoutWriteBack => {
                format!("a release must write the caches back for the {scope} before {name}")
            }
            Rule::AcquireWithoutInvalidation => {
                format!("an acquire must invalidate the caches for the {scope} after {name}")
            }
            Rule::AcquireWithoutWait => format!("an acquire goes on before {name} is complete: {wait}"),
            Rule::StorePendingAtBarrier => format!("a fence must publish {earlier} before {name}: {wait}"),
            _ => format!("a release must complete {earlier} before {name}: {wait}"),
        };
        if lack.is_harmless {
            message += "; that is LLVM's sequence, but the wave ends before any other access";
        }
        Violation {
            only_llvm_asks: lack.is_harmless,
            ..Violation::at(program.module, site.inst, rule, message)
        }
    }
}
