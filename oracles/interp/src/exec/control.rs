//! Branches, calls and reconvergence.
//!
//! Labels are in topological order, with each cycle contiguous and followed by a label at which its
//! back edges wait. Running the least label first therefore rejoins lanes as early as possible, and
//! keeps them in step from one iteration to the next.

use smallvec::SmallVec;

use super::registers::Saved;
use super::{Dispatch, Pause, Wave};
use crate::code::{Code, Company, Edge, Label, Op, Signature, Slot};
use crate::memory::address::{self, Window};
use crate::stop::{Fault, undefined};
use crate::value::{Scalar, Space, lanes};

const MAX_CALL_DEPTH: usize = 1 << 14;
/// The most rows that one wave's recursion may put aside.
const MAX_SAVED_ROWS: usize = 1 << 18;

pub(super) struct Control {
    /// The next op.
    pub pc: usize,
    frame: Frame,
    callers: Vec<Frame>,
    /// The lanes that are not running, for each frame in turn, greatest label first.
    waiting: Vec<(Label, u64)>,
    /// How many calls of each function are under way.
    open_calls: Vec<u32>,
    saved: Saved,
    /// The lanes that have been killed, or have left the kernel from within a call.
    ended: u64,
    /// The lanes that were active before each `AllLanes` that is in force.
    pub own_lanes: Vec<u64>,
}

#[derive(Clone, Copy, Default)]
struct Frame {
    function: usize,
    lanes: u64,
    /// Where its part of `waiting` starts.
    first_waiting: usize,
    stack_depth: usize,
    /// The call's op.
    call: usize,
    /// The lanes that reached the call, and those of them that have yet to call another target.
    call_lanes: u64,
    uncalled: u64,
}

impl Control {
    pub fn new(code: &Code, lanes: u64, stack_depth: usize) -> Self {
        Self {
            pc: code.labels[code.functions[0].entry.0 as usize] as usize,
            frame: Frame { lanes, stack_depth, ..Frame::default() },
            callers: Vec::new(),
            waiting: Vec::new(),
            open_calls: vec![0; code.functions.len()],
            saved: Saved::default(),
            ended: 0,
            own_lanes: Vec::new(),
        }
    }

    /// Whether some lanes of the running call are not in `exec`.
    pub fn has_diverged(&self, exec: u64) -> bool {
        exec != self.frame.lanes
    }

    /// How many calls are under way, and how many allocas are older than the last of them.
    pub fn depths(&self) -> (usize, usize) {
        (self.callers.len(), self.frame.stack_depth)
    }

    /// The ops of the calls that lead from one depth to another, last first.
    pub fn calls_between(&self, depths: std::ops::Range<usize>) -> impl Iterator<Item = usize> {
        self.callers[depths].iter().rev().map(|frame| frame.call)
    }

    #[inline(always)]
    fn next_waiting(&self) -> Option<Label> {
        self.waiting[self.frame.first_waiting..].last().map(|&(label, _)| label)
    }

    fn wait(&mut self, label: Label, lanes: u64) {
        let first = self.frame.first_waiting;
        match self.waiting[first..].binary_search_by(|(other, _)| label.cmp(other)) {
            Ok(index) => self.waiting[first + index].1 |= lanes,
            Err(index) => self.waiting.insert(first + index, (label, lanes)),
        }
    }
}

impl Dispatch<'_> {
    #[inline(always)]
    pub(super) fn jump(&mut self, wave: &mut Wave, edge: &Edge) -> Option<Pause> {
        for copy in &edge.moves {
            wave.registers.copy(copy.to, copy.from);
        }
        if wave.control.next_waiting().is_none_or(|next| edge.target < next) {
            wave.control.pc = self.code.labels[edge.target.0 as usize] as usize;
            return None;
        }
        wave.control.wait(edge.target, wave.registers.exec());
        self.resume(wave)
    }

    #[inline(always)]
    pub(super) fn branch(
        &mut self,
        wave: &mut Wave,
        condition: Slot,
        edges: &[Edge; 2],
    ) -> Result<Option<Pause>, Fault> {
        if wave.registers.inexact(condition.row) != 0 {
            self.decide_all(wave, condition, "a branch's condition")?;
        }
        let exec = wave.registers.exec();
        let taken = wave.registers.row(condition.row).mask() & exec;
        self.note_side(wave, 0, taken != 0);
        self.note_side(wave, 1, taken != exec);
        Ok(if taken == 0 || taken == exec {
            self.jump(wave, &edges[usize::from(taken == 0)])
        } else {
            self.diverge(wave, &[(&edges[0], taken), (&edges[1], exec & !taken)])
        })
    }

    pub(super) fn switch(
        &mut self,
        wave: &mut Wave,
        value: Slot,
        cases: &[(u128, u32)],
        edges: &[Edge],
    ) -> Result<Option<Pause>, Fault> {
        self.decide_all(wave, value, "a switch's value")?;
        let mut ways = SmallVec::<[(&Edge, u64); 8]>::new();
        for lane in lanes(wave.registers.exec()) {
            let case = cases.binary_search_by_key(&wave.registers.get(value, lane).bits, |&(bits, _)| bits);
            let side = case.map_or(0, |index| cases[index].1 as usize);
            self.note_side(wave, side, true);
            let edge = &edges[side];
            match ways.iter_mut().find(|(other, _)| other.target == edge.target) {
                Some((_, mask)) => *mask |= 1 << lane,
                None => ways.push((edge, 1 << lane)),
            }
        }
        Ok(self.diverge(wave, &ways))
    }

    /// [`Self::decide`] in every active lane.
    pub(super) fn decide_all(&mut self, wave: &Wave, slot: Slot, what: &str) -> Result<(), Fault> {
        let registers = &wave.registers;
        lanes(registers.inexact(slot.row))
            .try_for_each(|lane| self.decide(registers.get(slot, lane), what).map(drop))
    }

    #[inline(never)]
    fn diverge(&mut self, wave: &mut Wave, ways: &[(&Edge, u64)]) -> Option<Pause> {
        for &(edge, lanes) in ways {
            if !edge.moves.is_empty() {
                wave.registers.set_exec(lanes);
                edge.moves.iter().for_each(|copy| wave.registers.copy(copy.to, copy.from));
            }
            wave.control.wait(edge.target, lanes);
        }
        self.resume(wave)
    }

    /// Goes on with the first lanes that wait, or else with the caller.
    #[inline(never)]
    pub(super) fn resume(&mut self, wave: &mut Wave) -> Option<Pause> {
        let Wave { control, registers, stack, .. } = wave;
        loop {
            if control.waiting.len() > control.frame.first_waiting {
                let (label, lanes) = control.waiting.pop()?;
                control.pc = self.code.labels[label.0 as usize] as usize;
                registers.set_exec(lanes);
                return None;
            }
            let done = control.frame;
            self.memory.pop_to(stack, done.stack_depth);
            let Some(caller) = control.callers.pop() else { return Some(Pause::End) };
            control.frame = caller;
            self.leave_contracts(control.callers.len());
            control.open_calls[done.function] -= 1;
            if control.open_calls[done.function] > 0 {
                registers.restore(&self.code.functions[done.function].rows, &mut control.saved);
            }
            // With lanes left to call, the call runs again for them.
            control.frame.uncalled &= !done.lanes;
            let (pc, lanes) = match control.frame.uncalled {
                0 => (caller.call + 1, caller.call_lanes & !control.ended),
                uncalled => (caller.call, uncalled),
            };
            if lanes != 0 {
                control.pc = pc;
                registers.set_exec(lanes);
                return None;
            }
        }
    }

    /// Calls the first active lane's target, in all lanes that share it.
    pub(super) fn call(&mut self, wave: &mut Wave, target: Slot, signature: Signature) -> Result<(), Fault> {
        self.decide_all(wave, target, "a call's target")?;
        let Wave { control, registers, stack, .. } = wave;
        let address = registers.bits(target, registers.first_lane());
        let Some((Window::Function(index), 0)) = address::window(address) else {
            return undefined("a call's target is not a function");
        };
        let Some(function) =
            self.code.functions.get(index).filter(|function| function.signature == signature)
        else {
            return undefined("a call does not match the type or convention of its target");
        };
        if function.is_norecurse && control.open_calls[index] > 0 {
            return undefined("a `norecurse` function recurses");
        }
        if control.callers.len() == MAX_CALL_DEPTH || control.saved.rows() > MAX_SAVED_ROWS {
            return Err(Fault::Exhausted("calls nest too deeply".into()));
        }
        if control.frame.uncalled == 0 {
            let exec = registers.exec();
            control.frame = Frame { call: control.pc - 1, call_lanes: exec, uncalled: exec, ..control.frame };
        }
        let alike = lanes(registers.exec()).filter(|&lane| registers.bits(target, lane) == address);
        let lanes = alike.fold(0, |mask, lane| mask | 1 << lane);
        if control.open_calls[index] > 0 {
            registers.save(&function.rows, &mut control.saved);
        }
        control.open_calls[index] += 1;
        self.entered[index] = true;
        control.callers.push(control.frame);
        let (first_waiting, stack_depth) = (control.waiting.len(), stack.len());
        control.frame = Frame { function: index, lanes, first_waiting, stack_depth, ..Frame::default() };
        control.pc = self.code.labels[function.entry.0 as usize] as usize;
        registers.set_exec(lanes);
        Ok(())
    }

    /// `s_endpgm` ends the whole wave, so it matters when the other lanes run.
    pub(super) fn end_program(&mut self, wave: &mut Wave) -> Option<Pause> {
        if !self.is_converged(wave) {
            self.guess(|| "some lanes end the wave while others have work left".into());
        }
        wave.control.ended |= wave.registers.exec();
        self.resume(wave)
    }

    pub(super) fn kill(&mut self, wave: &mut Wave, survives: Slot) -> Result<Option<Pause>, Fault> {
        self.decide_all(wave, survives, "a kill's condition")?;
        let exec = wave.registers.exec();
        let alive = wave.registers.row(survives.row).mask() & exec;
        self.note_side(wave, 0, alive != 0);
        self.note_side(wave, 1, alive != exec);
        wave.control.ended |= exec & !alive;
        wave.registers.set_exec(alive);
        Ok(if alive == 0 { self.resume(wave) } else { None })
    }

    /// Whole-wave and whole-quad mode run lanes that the IR knows nothing of, unless all are there anyway.
    pub(super) fn expect_company(&mut self, wave: &Wave, company: Company) {
        const FIRST_OF_EACH_QUAD: u64 = 0x1111_1111_1111_1111;
        let are_whole_quads = |lanes: u64| lanes == (lanes & FIRST_OF_EACH_QUAD) * 15;
        let control = &wave.control;
        let is_whole = match company {
            Company::WholeWave => wave.registers.exec().count_ones() == self.code.machine.lanes(),
            Company::WholeQuads => are_whole_quads(wave.registers.exec()),
            Company::LiveQuads => {
                are_whole_quads(control.callers.first().unwrap_or(&control.frame).lanes & !control.ended)
            }
        };
        if !is_whole {
            self.guess(|| "whole-wave or whole-quad mode runs this in lanes that are inactive".into());
        }
    }

    pub(super) fn signal_barrier(&mut self, wave: &mut Wave) -> Result<(), Fault> {
        if !self.is_converged(wave) {
            return undefined("only some of a wave's lanes reach a barrier");
        }
        wave.clock.phase += 1;
        self.check_may_synchronize()
    }

    /// Whether the inactive lanes have nothing left to do but leave the kernel.
    fn is_converged(&self, wave: &Wave) -> bool {
        let control = &wave.control;
        let in_kernel = control.callers.get(1).or((!control.callers.is_empty()).then_some(&control.frame));
        let (kernel, calls) =
            control.waiting.split_at(in_kernel.map_or(control.waiting.len(), |f| f.first_waiting));
        let returns = |&(label, _): &(Label, u64)| {
            matches!(self.code.ops[self.code.labels[label.0 as usize] as usize], Op::Return)
        };
        let in_calls = control.callers.first().map_or(0, |kernel| kernel.call_lanes & !control.ended);
        kernel.iter().all(returns) && calls.is_empty() && in_calls & !wave.registers.exec() == 0
    }

    /// Frees allocas, unless lanes that are elsewhere may still use them.
    pub(super) fn restore_stack(&mut self, wave: &mut Wave, saved: Slot) -> Result<(), Fault> {
        let mut deepest = 0;
        for lane in lanes(wave.registers.exec()) {
            let flat = address::flat(Scalar::Pointer(Space::Private), wave.registers.bits(saved, lane));
            match address::window(flat) {
                Some((Window::Private(depth), 0)) if depth >= wave.control.frame.stack_depth => {
                    deepest = deepest.max(depth)
                }
                _ => return undefined("the stack is restored to what the function has not saved"),
            }
        }
        if !wave.control.has_diverged(wave.registers.exec()) {
            self.memory.pop_to(&mut wave.stack, deepest);
        }
        Ok(())
    }
}
