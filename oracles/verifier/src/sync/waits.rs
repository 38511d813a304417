//! Checks that memory operations are waited for before their registers are touched.
//!
//! The state is the set of operations that may be outstanding. Each has an age: how many operations
//! that finish after it have certainly been issued on its counter. A wait for `n` covers an
//! operation of age `n` or more.

use wavecheck_findings::Rule;
use wavecheck_isa::{
    Atomic, Control, Counter, Errata, Features, Opcode, Reg, Role, Space, Target, Unit, Waits,
};

use crate::Violation;
use crate::dataflow::{Analysis, solve};
use crate::program::{Block, Flow, HardwareField, Program, Routine, Step, Use};
use crate::values::Summary;

/// Something that must wait for an outstanding operation.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hold {
    /// Any use of the registers that it loads.
    Result(Reg),
    /// A write to the registers that CDNA5 would need to replay it.
    Source(Reg),
    /// A write to a register that an export has yet to read.
    Exported(Reg),
    /// The message that frees the stack, to which it stores.
    Stack,
}

#[derive(Clone, Copy)]
struct Pending {
    hold: Hold,
    /// The class of the operation. For a source, `Load` stands for all vector memory.
    class: Counter,
    age: u8,
    inst: u32,
}

struct Scoreboard<'a> {
    program: &'a Program<'a>,
    summary: &'a Summary,
    target: Target,
    may_replay_groups: bool,
    /// Whether a flat access may reach LDS, which a workgroup that is split over compute units lacks.
    has_lds: bool,
}

pub(super) fn check(
    program: &Program,
    routine: &Routine,
    blocks: &[Block],
    summary: &Summary,
    has_lds: bool,
) -> Vec<Violation> {
    let target = program.machine.target;
    let may_replay_groups = may_replay_groups(program, routine);
    let found =
        solve(&mut Scoreboard { program, summary, target, may_replay_groups, has_lds }, blocks, Vec::new());
    found.into_iter().flatten().collect()
}

/// Whether `later` raises the counter of `class`, and cannot lower it again before an earlier operation
/// has. Scalar loads finish in any order, and on gfx9 so do flat accesses that may reach LDS.
pub(super) fn finishes_after(
    program: &Program,
    later: &Step,
    class: Counter,
    earlier_is_flat: bool,
    has_lds: bool,
) -> bool {
    let target = program.machine.target;
    let shares_counter = |&other: &Counter| other != Counter::Scalar && other.on(target) == class.on(target);
    let is_unordered = (is_flat(later) || earlier_is_flat)
        && has_lds
        && program.machine.suffers(Errata::FLAT_COUNTS_OUT_OF_ORDER);
    class != Counter::Scalar && later.info.counters.iter().any(shares_counter) && !is_unordered
}

pub(super) fn is_flat(step: &Step) -> bool {
    step.opcode().space() == Some(Space::Flat)
}

/// Whether the wave may be in the replay mode in which LLVM's kernels run on CDNA5.
pub(super) fn may_replay_groups(program: &Program, routine: &Routine) -> bool {
    let mut steps = routine.blocks.iter().flat_map(|block| &program.steps[block.insts.clone()]);
    routine.kernel.is_none() || steps.any(may_set_replay_mode)
}

/// Whether an instruction may set `REPLAY_MODE`, which lets several groups of memory instructions be replayed.
fn may_set_replay_mode(step: &Step) -> bool {
    const REPLAY_MODE: u8 = 25;
    HardwareField::written_by(step).is_some_and(|HardwareField { register, bits }| {
        register == HardwareField::MODE
            && bits.contains(&REPLAY_MODE)
            && step.inst.operands[1].imm().is_none_or(|value| value >> (REPLAY_MODE - bits.start) & 1 != 0)
    })
}

impl Analysis for Scoreboard<'_> {
    type State = Vec<Pending>;
    type Output = Vec<Violation>;

    fn step(&mut self, pending: &mut Vec<Pending>, inst: usize, found: &mut Vec<Violation>) -> bool {
        let step = &self.program.steps[inst];
        if let Some(waits) = Waits::of(step.inst, self.target) {
            pending.retain(|operation| !self.is_covered(operation, &waits));
            return true;
        }
        found.extend(self.repeatable_atomic(pending, inst));
        self.drain_translations(pending, step);
        pending.retain(|operation| !self.is_settled_by_barrier(operation, step));
        let drained = self.drained_by_callee(inst);
        let mut blocking = None;
        pending.retain(|operation| {
            let blocks = self.blocks(operation, step, drained);
            blocking = blocking.or(blocks.then_some(*operation));
            !blocks
        });
        found.extend(blocking.map(|operation| self.violation(&operation, inst)));
        if step.flow == Flow::Call {
            pending.clear();
        }
        self.issue(pending, step, inst);
        true
    }

    fn join(&self, pending: &mut Vec<Pending>, other: &Vec<Pending>) -> bool {
        let mut changed = false;
        for theirs in other {
            match pending.iter_mut().find(|ours| (ours.hold, ours.class) == (theirs.hold, theirs.class)) {
                Some(ours) if ours.age <= theirs.age => continue,
                Some(ours) => *ours = *theirs,
                None => pending.push(*theirs),
            }
            changed = true;
        }
        changed
    }
}

impl Scoreboard<'_> {
    fn is_covered(&self, operation: &Pending, waits: &Waits) -> bool {
        // Scalar loads finish in any order, so they never age.
        let covers =
            |counter: Counter| waits.get(counter.on(self.target)).is_some_and(|count| count <= operation.age);
        match (operation.hold, operation.class) {
            // An operation that has finished has been translated.
            (Hold::Source(_), Counter::Load) => {
                [Counter::Translation, Counter::Load, Counter::Store].into_iter().any(covers)
            }
            (Hold::Source(_), class) => covers(Counter::Translation) || covers(class),
            (_, class) => covers(class),
        }
    }

    /// `s_barrier_signal_isfirst` gets its SCC from the barrier, which has answered once a wait on it ends.
    /// A barrier that M0 names may be the same one.
    fn is_settled_by_barrier(&self, operation: &Pending, step: &Step) -> bool {
        let signal = &self.program.steps[operation.inst as usize];
        let barrier = |step: &Step| step.inst.operands[0].imm().map(|id| id as i16);
        step.opcode() == Control::BarrierWait.into()
            && signal.opcode() == Control::BarrierSignalIsfirst.into()
            && barrier(signal).is_none_or(|id| Some(id) == barrier(step))
    }

    /// A replay would do an atomic twice, so one must not join a group of accesses that may be replayed.
    /// AMDGPUUsage asks for this wait under "Memory Model GFX125x".
    fn repeatable_atomic(&self, pending: &[Pending], inst: usize) -> Option<Violation> {
        let program = self.program;
        let Opcode::Atomic(Atomic { space: Space::Global | Space::Flat, .. }) = program.steps[inst].opcode()
        else {
            return None;
        };
        let is_untranslated = |it: &&Pending| matches!(it.hold, Hold::Source(_)) && it.class == Counter::Load;
        // A run of atomics needs the wait only before its first: llvm-project pull request 177620.
        let is_atomic = |it: &&Pending| matches!(program.steps[it.inst as usize].opcode(), Opcode::Atomic(_));
        let earlier = pending.iter().filter(|it| !is_atomic(it)).rfind(is_untranslated)?.inst as usize;
        let message = format!(
            "{} runs while {} at line {} may still be replayed: it needs a wait for xcnt <= 0",
            program.mnemonic(inst),
            program.mnemonic(earlier),
            program.line(earlier)
        );
        let violation = Violation::at(program.module, inst, Rule::AtomicBeforeTranslation, message);
        Some(self.in_replay_mode(violation).involving(program.module, &[earlier, inst]))
    }

    /// Hardware finishes translating when it changes between scalar and vector memory, and before
    /// the instructions that leave a straight line of code or change the wave's state. Vector accesses
    /// are translated in order, so one that has been when a later one overwrites its source is safe too.
    fn drain_translations(&self, pending: &mut Vec<Pending>, step: &Step) {
        if !self.target.has(Features::TRANSLATION_COUNTER) {
            return;
        }
        let overwritten = |operation: &Pending| match operation.hold {
            Hold::Source(reg) if step.unit() == Unit::Vmem && step.writes_to(reg) => Some(operation.age),
            _ => None,
        };
        let youngest_overwritten = pending.iter().filter_map(overwritten).min();
        let is_drained = |operation: &Pending| match step.opcode() {
            Opcode::Control(op) => {
                !matches!(op, Control::Nop | Control::DelayAlu | Control::WaitAlu | Control::Clause)
            }
            _ if operation.class == Counter::Scalar => step.unit() == Unit::Vmem,
            _ => step.unit() == Unit::Smem || youngest_overwritten.is_some_and(|age| operation.age >= age),
        };
        pending.retain(|operation| !matches!(operation.hold, Hold::Source(_)) || !is_drained(operation));
    }

    /// What the callee of a call or a tail call waits for before it does anything else. LLVM's wait
    /// for everything, so an unknown one is taken to do the same.
    fn drained_by_callee(&self, inst: usize) -> Option<Waits> {
        let program = self.program;
        let known = || {
            self.summary
                .calls
                .binary_search_by_key(&inst, |&(call, _)| call)
                .ok()
                .map(|index| self.summary.calls[index].1)
        };
        let callee = match program.steps[inst].flow {
            Flow::Call => known().flatten(),
            Flow::Leave => known()?,
            _ => return None,
        };
        let mut drained = Waits::default();
        let Some(callee) = callee else {
            Counter::ALL.into_iter().for_each(|counter| drained.require(counter, 0, self.target));
            return Some(drained);
        };
        let start = program.steps[program.module.functions[callee].insts.clone()].iter();
        for step in start.take_while(|step| step.uses.is_empty() && step.flow == Flow::Next) {
            let waits = Waits::of(step.inst, self.target).unwrap_or_default();
            waits.iter().for_each(|(counter, count)| drained.require(counter, count.into(), self.target));
        }
        Some(drained)
    }

    /// Whether an instruction must not run until the operation has been waited for.
    fn blocks(&self, operation: &Pending, step: &Step, drained: Option<Waits>) -> bool {
        let touches = |access: &Use, reg: Reg| {
            access.reg.overlaps(reg)
                && (access.reg.half.is_none() || reg.half.is_none() || access.reg.half == reg.half)
        };
        match operation.hold {
            Hold::Result(reg) => {
                let leaves_it_pending = matches!(step.flow, Flow::Call | Flow::Leave)
                    && !drained.is_some_and(|waits| self.is_covered(operation, &waits));
                // A 16-bit load may rewrite the other half with what it held, so only another load may
                // write that half meanwhile, and only a store read it. LLVM calls this `D16Writes32BitVgpr`.
                let is_load = |access: &Use| step.unit().is_memory() && access.role == Role::Dst;
                let conflicts = |access: &Use| match is_load(access) {
                    true => touches(access, reg) && !self.lands_after(step, operation),
                    false if step.unit().is_memory() && access.role == Role::Data => touches(access, reg),
                    false => access.reg.overlaps(reg),
                };
                leaves_it_pending || step.uses.iter().any(conflicts)
            }
            // LLVM does not wait for the clobbers of inline asm, and the guide does not ask it to.
            Hold::Source(reg) => step.writes().any(|access| access.operand.is_some() && touches(access, reg)),
            Hold::Exported(reg) => {
                step.writes().any(|access| access.operand.is_some() && touches(access, reg))
            }
            Hold::Stack => step.frees_vgprs(self.target),
        }
    }

    /// Whether a load's write is sure to follow that of the outstanding operation. The lanes of a flat
    /// load that go to LDS race with those that go to memory (RDNA4 guide, 5.7.1.3).
    fn lands_after(&self, step: &Step, operation: &Pending) -> bool {
        let keeps_order = match step.unit() {
            Unit::Vmem => !self.target.has(Features::SPLIT_COUNTERS) && !is_flat(step),
            unit => unit == Unit::Lds,
        };
        keeps_order && step.info.counters.contains(&operation.class)
    }

    fn issue(&self, pending: &mut Vec<Pending>, step: &Step, inst: usize) {
        let is_translated =
            self.target.has(Features::TRANSLATION_COUNTER) && matches!(step.unit(), Unit::Vmem | Unit::Smem);
        if step.info.counters.is_empty() && !is_translated {
            return;
        }
        pending.retain_mut(|operation| {
            let counter = operation.class.on(self.target);
            let is_younger = match operation.hold {
                Hold::Source(_) => operation.class != Counter::Scalar && step.unit() == Unit::Vmem,
                _ => finishes_after(
                    self.program,
                    step,
                    operation.class,
                    is_flat(&self.program.steps[operation.inst as usize]),
                    self.has_lds,
                ),
            };
            operation.age += u8::from(is_younger);
            // A wave stalls rather than let a counter overflow.
            operation.age < counter.limit(self.target)
        });
        let mut add = |hold, class| {
            pending.retain(|old| (old.hold, old.class) != (hold, class));
            pending.push(Pending { hold, class, age: 0, inst: inst as u32 });
        };
        let is_unused = |class: Counter| class == Counter::Lds && is_flat(step) && !self.has_lds;
        for &class in step.info.counters.iter().filter(|&&class| !is_unused(class)) {
            step.writes().for_each(|access| add(Hold::Result(access.reg), class));
            if step.opcode().space() == Some(Space::Scratch) && class.on(self.target) == Counter::Store {
                add(Hold::Stack, class);
            }
        }
        if step.unit() == Unit::Export {
            let channels = step.reads().filter(|access| access.role == Role::Data);
            channels.for_each(|access| add(Hold::Exported(access.reg), Counter::Export));
        }
        if is_translated && step.opcode().space().is_some() && !matches!(step.opcode(), Opcode::LdsCopy(..)) {
            let class = if step.unit() == Unit::Smem { Counter::Scalar } else { Counter::Load };
            let sources = step.reads().filter(|access| access.operand.is_some() && !access.writes);
            sources.for_each(|access| add(Hold::Source(access.reg), class));
        }
    }

    /// Marks a violation that concerns replay as only LLVM's, if the wave cannot be in the mode for it.
    fn in_replay_mode(&self, mut violation: Violation) -> Violation {
        if !self.may_replay_groups {
            violation.message += "; that is LLVM's rule, but this kernel leaves REPLAY_MODE at 0, and section 5.7.1 of the CDNA5 guide asks for no wait";
            violation.only_llvm_asks = true;
        }
        violation
    }

    fn violation(&self, operation: &Pending, inst: usize) -> Violation {
        let (program, earlier) = (self.program, operation.inst as usize);
        let (name, source) = (
            program.mnemonic(inst),
            format!("{} at line {}", program.mnemonic(earlier), program.line(earlier)),
        );
        let (problem, counter) = match operation.hold {
            Hold::Result(reg) => {
                (format!("{name} runs while {source} may still be loading {reg}"), operation.class)
            }
            Hold::Source(reg) => (
                format!("{name} overwrites {reg} while {source} may still be replayed"),
                Counter::Translation,
            ),
            Hold::Exported(reg) => {
                (format!("{name} overwrites {reg} while {source} may still be reading it"), operation.class)
            }
            Hold::Stack => {
                (format!("{name} frees the stack while {source} may still be storing"), operation.class)
            }
        };
        let message =
            format!("{problem}: it needs a wait for {} <= {}", counter.name(self.target), operation.age);
        let rule = match (operation.hold, program.steps[inst].unit()) {
            (Hold::Result(_), Unit::Matrix) => Rule::LoadPendingAtMatrix,
            (Hold::Result(_), Unit::Pseudo) => Rule::LoadPendingAtProbe,
            (Hold::Result(_), _) => Rule::LoadPending,
            (Hold::Source(_), Unit::Matrix) => Rule::ReplaySourceOverwrittenByMatrix,
            (Hold::Source(_), Unit::Pseudo) => Rule::ReplaySourceOverwrittenByProbe,
            (Hold::Source(_), _) => Rule::ReplaySourceOverwritten,
            (Hold::Exported(_), _) => Rule::ExportSourceOverwritten,
            (Hold::Stack, _) => Rule::StackStorePendingAtDeallocation,
        };
        let mut violation = Violation::at(program.module, inst, rule, message);
        if matches!(operation.hold, Hold::Source(_)) {
            violation = self.in_replay_mode(violation);
        }
        // A compiler does wait for its own loads before inline asm.
        let later = if matches!(operation.hold, Hold::Source(_)) { inst } else { earlier };
        violation.involving(program.module, &[earlier, later])
    }
}
