//! Inserts counted waits for memory operations.
//!
//! The state at a point lists the registers that operations in flight may still touch, each with the
//! number of operations that its counter has seen since. Paths merge by keeping the smaller number.
//! A callee waits for all but stores on entry and before it returns.

use std::collections::BTreeSet;

use wavecheck_isa::{
    Control, Counter, Features, Inst, Machine, Mem, Opcode, Reg, Space, Target, Unit, Waits,
};

use super::code::{Code, Step, reads, writes};

const COUNTERS: usize = Counter::ALL.len();

pub fn insert(code: &mut Code) {
    let machine = code.machine;
    let mut states = entry_states(code);
    let last = code.blocks.len() - 1;
    let falls_off_the_end = code.successors[last].contains(&(last + 1));
    code.rewrite(|block, step, steps| {
        let state = &mut states[block];
        let waits = match &step {
            Some(step) => state.advance(step, machine),
            None if block == last && falls_off_the_end => state.drain(&RESULTS, machine.target),
            None => return,
        };
        push_waits(waits, machine.target, steps);
        steps.extend(step.filter(|step| !matches!(step, Step::Drain(_))));
    });
    if code.entry.is_none() {
        code.blocks[0].splice(..0, callee_prologue(machine.target));
    }
}

/// The counters of operations that write registers.
const RESULTS: [Counter; 3] = [Counter::Load, Counter::Lds, Counter::Scalar];

fn callee_prologue(target: Target) -> Vec<Step> {
    let (mut waits, mut steps) = (Waits::default(), Vec::new());
    RESULTS.into_iter().chain([Counter::Export]).for_each(|counter| waits.require(counter, 0, target));
    push_waits(waits, target, &mut steps);
    if Opcode::from(Control::WaitSamplecnt).exists_on(target) {
        steps.extend([Control::WaitSamplecnt, Control::WaitBvhcnt].map(|op| Step::control(op, 0)));
    }
    steps
}

fn push_waits(waits: Waits, target: Target, steps: &mut Vec<Step>) {
    if waits != Waits::default() {
        steps.extend(waits.insts(target).into_iter().map(Step::Inst));
    }
}

fn entry_states(code: &Code) -> Vec<State> {
    let mut states = vec![State::default(); code.blocks.len()];
    if code.entry.is_none() {
        states[0].allow_for_stores(code.target());
    }
    let mut work: BTreeSet<_> = (0..code.blocks.len()).collect();
    while let Some(block) = work.pop_first() {
        let successors = code.successors[block].iter().filter(|&&successor| successor < states.len());
        let successors: Vec<_> = successors.copied().collect();
        if successors.is_empty() {
            continue;
        }
        let mut state = states[block].clone();
        code.blocks[block].iter().for_each(|step| _ = state.advance(step, code.machine));
        work.extend(successors.into_iter().filter(|&successor| states[successor].merge(&state)));
    }
    states
}

#[derive(Clone, Default)]
struct State {
    pending: Vec<Pending>,
    counters: [Backlog; COUNTERS],
}

/// A register that an operation in flight will write or, on the translation counter, may read again.
#[derive(Clone, Copy)]
struct Pending {
    reg: Reg,
    counter: Counter,
    /// How many later operations the counter has seen.
    age: u8,
}

bitflags::bitflags! {
    /// What a counter may have outstanding.
    #[derive(Clone, Copy, Default, PartialEq)]
    struct Backlog: u8 {
        const ANY = 1;
        /// Something that may finish out of order, so that only a wait for 0 proves anything.
        const UNORDERED = 1 << 1;
        /// A load that writes LDS.
        const COPY_TO_LDS = 1 << 2;
    }
}

impl State {
    /// Gives the waits that must precede a step, and moves past both.
    fn advance(&mut self, step: &Step, machine: Machine) -> Waits {
        let target = machine.target;
        let mut waits = self.drain(&drained_by(step, self, target), target);
        if !self.pending.is_empty() {
            let (reads, writes) = (step.reads(machine), step.writes(machine));
            let touches = |regs: &[Reg], reg: Reg| regs.iter().any(|other| other.overlaps(reg));
            for &Pending { reg, counter, age } in &self.pending {
                if touches(&writes, reg) || (counter != Counter::Translation && touches(&reads, reg)) {
                    let in_order = !self.counters[counter as usize].contains(Backlog::UNORDERED);
                    waits.require(counter, if in_order { age.into() } else { 0 }, target);
                }
            }
            self.wait(waits);
        }
        step.insts().iter().for_each(|inst| self.issue(inst, machine));
        if step.leaves_function() {
            self.allow_for_stores(target);
        }
        waits
    }

    /// Waits for everything on these counters.
    fn drain(&mut self, classes: &[Counter], target: Target) -> Waits {
        let mut waits = Waits::default();
        if !classes.is_empty() {
            let is_busy = |class: &&Counter| !self.counters[class.on(target) as usize].is_empty();
            classes.iter().filter(is_busy).for_each(|&class| waits.require(class, 0, target));
            self.wait(waits);
        }
        waits
    }

    fn wait(&mut self, waits: Waits) {
        for (counter, count) in waits.iter() {
            let backlog = &mut self.counters[counter as usize];
            if count == 0 {
                *backlog = Backlog::empty();
            }
            if !backlog.contains(Backlog::UNORDERED) {
                self.pending.retain(|pending| pending.counter != counter || pending.age < count);
            }
        }
        // What is complete has been translated.
        let is_idle = |counter: Counter| self.counters[counter as usize].is_empty();
        if !is_idle(Counter::Translation)
            && [Counter::Load, Counter::Store, Counter::Scalar, Counter::Async].into_iter().all(is_idle)
        {
            self.counters[Counter::Translation as usize] = Backlog::empty();
            self.pending.retain(|pending| pending.counter != Counter::Translation);
        }
    }

    fn issue(&mut self, inst: &Inst, machine: Machine) {
        let (info, target) = (inst.info(), machine.target);
        // A write-back must be waited for, but no guide says that it counts in order, so it ages nothing.
        if inst.opcode == Mem::BufferWbl2.into() {
            self.counters[Counter::Store.on(target) as usize] |= Backlog::ANY;
        }
        if info.counters.is_empty() {
            return Waits::of(inst, target).map_or((), |waits| self.wait(waits));
        }
        let written = writes(inst, machine);
        for &class in &info.counters {
            let mut backlog = Backlog::ANY;
            backlog.set(
                Backlog::UNORDERED,
                class == Counter::Scalar || inst.opcode.space() == Some(Space::Flat),
            );
            backlog.set(Backlog::COPY_TO_LDS, matches!(inst.opcode, Opcode::LdsCopy(..)));
            self.raise(class.on(target), backlog, &written, target);
        }
        if target.has(Features::TRANSLATION_COUNTER) && matches!(info.unit, Unit::Vmem | Unit::Smem) {
            let order = if info.unit == Unit::Smem { Backlog::UNORDERED } else { Backlog::empty() };
            self.raise(Counter::Translation, Backlog::ANY | order, &reads(inst, machine), target);
        }
    }

    fn raise(&mut self, counter: Counter, backlog: Backlog, regs: &[Reg], target: Target) {
        self.counters[counter as usize] |= backlog;
        let oldest = counter.limit(target) - 1;
        self.pending.retain_mut(|pending| {
            pending.age += u8::from(pending.counter == counter && pending.age < oldest);
            pending.counter != counter || !regs.contains(&pending.reg)
        });
        self.pending.extend(regs.iter().map(|&reg| Pending { reg, counter, age: 0 }));
    }

    /// Another function may have left stores outstanding, where they have a counter of their own.
    fn allow_for_stores(&mut self, target: Target) {
        if target.has(Features::STORE_COUNTER) {
            self.counters[Counter::Store as usize] |= Backlog::ANY;
        }
    }

    /// Allows for another path, and says whether that changed anything.
    fn merge(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for (backlog, &other) in self.counters.iter_mut().zip(&other.counters) {
            changed |= !backlog.contains(other);
            *backlog |= other;
        }
        for &new in &other.pending {
            match self.pending.iter_mut().find(|old| old.reg == new.reg && old.counter == new.counter) {
                Some(old) if old.age <= new.age => continue,
                Some(old) => old.age = new.age,
                None => self.pending.push(new),
            }
            changed = true;
        }
        changed
    }
}

/// The counters that must be empty before a step, whatever registers it touches.
fn drained_by(step: &Step, state: &State, target: Target) -> smallvec::SmallVec<[Counter; 4]> {
    use Counter::{Lds, Load, Scalar, Store, Translation};
    let copies_to_lds = state.counters[Load as usize].contains(Backlog::COPY_TO_LDS);
    let classes: &[Counter] = match step {
        Step::Drain(drain) => {
            let kinds = [(drain.loads, Load), (drain.stores, Store), (drain.lds, Lds), (drain.lds, Scalar)];
            return kinds.into_iter().filter(|&(wanted, _)| wanted).map(|(_, class)| class).collect();
        }
        _ if step.leaves_function() => &[Load, Lds, Scalar, Translation],
        _ if step.is(Control::Barrier) && !target.has(Features::BACK_OFF_BARRIER) => &RESULTS,
        // A replay must not repeat an atomic.
        Step::Inst(inst)
            if matches!(inst.opcode, Opcode::Atomic(_)) && target.has(Features::TRANSLATION_COUNTER) =>
        {
            &[Translation]
        }
        Step::Inst(inst) if copies_to_lds && inst.info().counters.contains(&Lds) => &[Load],
        _ => &[],
    };
    classes.into()
}
