//! Checks that memory operations are waited for before their registers are touched.
//!
//! The state is the set of operations that may be outstanding. Each has an age: how many operations
//! that finish after it have certainly been issued on its counter. A wait for `n` covers an
//! operation of age `n` or more.

use wavecheck_findings::Rule;
use wavecheck_isa::{Control, Counter, Generation, Opcode, Reg, Role, Space, Target, Unit, Waits};

use crate::Violation;
use crate::dataflow::{Analysis, solve};
use crate::facts::Published;
use crate::program::{Block, Flow, Program, Routine, Step, Use};
use crate::values::Summary;

/// Something that must wait for an outstanding operation.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hold {
    /// Any use of the registers that it loads.
    Result(Reg),
    /// A write to the registers that gfx1250 would need to replay it.
    Source(Reg),
    /// A barrier that publishes what it stores.
    Store,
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
    /// The classes of store that a barrier publishes.
    published: &'static [Counter],
    /// Whether the wave may be in the replay mode in which LLVM's kernels run on gfx1250.
    may_replay_groups: bool,
}

pub(super) fn check(
    program: &Program,
    routine: &Routine,
    blocks: &[Block],
    summary: &Summary,
) -> Vec<Violation> {
    let target = program.machine.target;
    // The waves of a workgroup share a vector cache, unless they may run on different compute units.
    let spans_caches = routine.kernel.is_some_and(|kernel| match target {
        Target::Gfx1100 | Target::Gfx1201 => kernel.descriptor.workgroup_processor_mode,
        _ => kernel.descriptor.tg_split,
    });
    let published: &[Counter] = match routine.facts.code.published.unwrap_or_default() {
        Published::Nothing => &[],
        Published::ToWorkgroup if !spans_caches => &[Counter::Lds],
        _ => &[Counter::Lds, Counter::Store],
    };
    let mut steps = routine.blocks.iter().flat_map(|block| &program.steps[block.insts.clone()]);
    let may_replay_groups = routine.kernel.is_none() || steps.any(may_set_replay_mode);
    let found =
        solve(&mut Scoreboard { program, summary, target, published, may_replay_groups }, blocks, Vec::new());
    found.into_iter().flatten().collect()
}

/// Whether an instruction may set `REPLAY_MODE`, which lets several groups of memory instructions be replayed.
fn may_set_replay_mode(step: &Step) -> bool {
    const HW_REG_MODE: i64 = 1;
    const REPLAY_MODE: i64 = 25;
    let Opcode::Control(Control::Setreg | Control::SetregImm32) = step.opcode() else { return false };
    let field = step.inst.operands[0].imm().unwrap_or(0);
    let (register, first, width) = (field & 63, field >> 6 & 31, (field >> 11 & 31) + 1);
    register == HW_REG_MODE
        && (first..first + width).contains(&REPLAY_MODE)
        && step.inst.operands[1].imm().is_none_or(|value| value >> (REPLAY_MODE - first) & 1 != 0)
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

    /// Hardware finishes translating when it changes between scalar and vector memory, and before
    /// the instructions that leave a straight line of code or change the wave's state. LLVM also
    /// takes it to do so before a load that overwrites a source; here, any load counts.
    fn drain_translations(&self, pending: &mut Vec<Pending>, step: &Step) {
        let is_drained = |class: Counter| match step.opcode() {
            Opcode::Control(op) => {
                !matches!(op, Control::Nop | Control::DelayAlu | Control::WaitAlu | Control::Clause)
            }
            _ if step.unit().is_memory() && step.reg_as(Role::Dst).is_some() => true,
            _ => step.unit() == if class == Counter::Scalar { Unit::Vmem } else { Unit::Smem },
        };
        if self.target == Target::Gfx1250 {
            pending.retain(|operation| {
                !matches!(operation.hold, Hold::Source(_)) || !is_drained(operation.class)
            });
        }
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
                let conflicts =
                    |access: &Use| touches(access, reg) && !self.lands_after(access, step, operation);
                leaves_it_pending || step.uses.iter().any(conflicts)
            }
            // LLVM does not wait for the clobbers of inline asm, and the guide does not ask it to.
            Hold::Source(reg) => step.writes().any(|access| access.operand.is_some() && touches(access, reg)),
            Hold::Store => matches!(
                step.opcode(),
                Opcode::Control(Control::Barrier | Control::BarrierSignal | Control::BarrierSignalIsfirst)
            ),
        }
    }

    /// Whether this is a load's write that is sure to follow that of the outstanding operation.
    fn lands_after(&self, access: &Use, step: &Step, operation: &Pending) -> bool {
        let keeps_order = match step.unit() {
            Unit::Vmem => self.target.generation() < Generation::Gfx12,
            unit => unit == Unit::Lds,
        };
        access.role == Role::Dst && keeps_order && step.info.counters.contains(&operation.class)
    }

    fn issue(&self, pending: &mut Vec<Pending>, step: &Step, inst: usize) {
        let is_translated = self.target == Target::Gfx1250 && matches!(step.unit(), Unit::Vmem | Unit::Smem);
        if step.info.counters.is_empty() && !is_translated {
            return;
        }
        pending.retain_mut(|operation| {
            let counter = operation.class.on(self.target);
            let is_younger = match operation.hold {
                _ if operation.class == Counter::Scalar => false,
                Hold::Source(_) => step.unit() == Unit::Vmem,
                _ => step
                    .info
                    .counters
                    .iter()
                    .any(|&class| class != Counter::Scalar && class.on(self.target) == counter),
            };
            operation.age += u8::from(is_younger);
            // A wave stalls rather than let a counter overflow.
            operation.age < counter.limit(self.target)
        });
        let mut add = |hold, class| {
            pending.retain(|old| (old.hold, old.class) != (hold, class));
            pending.push(Pending { hold, class, age: 0, inst: inst as u32 });
        };
        let stores = step.reg_as(Role::Data).is_some()
            && step.opcode().space().is_some_and(|space| space != Space::Scratch);
        for &class in &step.info.counters {
            step.writes().for_each(|access| add(Hold::Result(access.reg), class));
            if stores && self.published.contains(&class) && self.is_shared_memory(step) {
                add(Hold::Store, class);
            }
        }
        if is_translated && step.opcode().space().is_some() && !matches!(step.opcode(), Opcode::LdsCopy(..)) {
            let class = if step.unit() == Unit::Smem { Counter::Scalar } else { Counter::Load };
            let sources = step.reads().filter(|access| access.operand.is_some() && !access.writes);
            sources.for_each(|access| add(Hold::Source(access.reg), class));
        }
    }

    /// Flat and buffer stores may be to the stack, which no fence covers.
    fn is_shared_memory(&self, step: &Step) -> bool {
        matches!(step.opcode().space(), Some(Space::Lds | Space::Global))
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
            Hold::Store => (format!("a fence must publish {source} before {name}"), operation.class),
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
            (Hold::Store, _) => Rule::StorePendingAtBarrier,
        };
        let mut violation = Violation::at(program.module, inst, rule, message);
        if matches!(operation.hold, Hold::Source(_)) && !self.may_replay_groups {
            violation.message += "; that is LLVM's rule, but this kernel leaves REPLAY_MODE at 0, and section 5.7.1 of the CDNA5 guide asks for no wait";
            violation.only_llvm_asks = true;
        }
        // A compiler does wait for its own loads before inline asm.
        let later = if matches!(operation.hold, Hold::Source(_)) { inst } else { earlier };
        violation.involving(program.module, &[earlier, later])
    }
}
