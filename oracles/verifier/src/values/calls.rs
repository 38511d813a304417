//! Calls, returns and long branches, under LLVM's calling convention.

use wavecheck_findings::Rule;
use wavecheck_isa::{Agprs, Control, Module, Reg, RegFile};

use super::sink::Sink;
use super::state::State;
use super::value::{Origin, Symbol, Taint, Value};
use super::{Findings, Interpreter, Summary, all_of};
use crate::Violation;
use crate::program::{Flow, SCRATCH_RESOURCE, Scratch, function_starting_at};

const RETURN_ADDRESS: Reg = Reg::sgprs(30, 2);
pub(super) const STACK_POINTER: Reg = Reg::sgpr(32);
pub(super) const FRAME_POINTER: Reg = Reg::sgpr(33);
/// The return address, and the stack and frame pointers.
pub(super) const LINKAGE: Reg = Reg::sgprs(30, 4);

impl Interpreter<'_> {
    /// Whether a function must give a register back as it found it. Of the SGPRs, these are the ones
    /// on which LLVM 19 to 22 agree.
    fn is_callee_saved(&self, reg: Reg) -> bool {
        match reg.file {
            RegFile::Sgpr => matches!(reg.index, 32..=39 | 48..=55 | 64..=71 | 80..=87 | 96..=105),
            RegFile::Vgpr => (40..256).contains(&reg.index) && reg.index % 16 >= 8,
            RegFile::Agpr => reg.index >= 32 && self.program.machine.facts().agprs == Agprs::Unified,
        }
    }

    /// Gives `false` if the callee never returns.
    pub(super) fn call(&mut self, state: &mut State, inst: usize, findings: &mut Findings) -> bool {
        let step = &self.program.steps[inst];
        let callee = match step.reg(1) {
            Some(address) => self.callee(state, inst, address, findings),
            None => self
                .program
                .module
                .branch_target(inst)
                .and_then(|target| function_starting_at(self.program.module, target)),
        };
        let returns = self.enter(state, inst, callee, findings);
        step.reg(0).into_iter().flat_map(Reg::parts).for_each(|part| state.write(part, Value::DEFINED));
        returns
    }

    /// The function whose address a register pair holds, if that is known.
    fn callee(&self, state: &State, inst: usize, address: Reg, findings: &mut Findings) -> Option<usize> {
        let module = self.program.module;
        self.require(&all_of(state, address), inst, Sink::CallTarget, findings);
        let Symbol::Address(low) = state.get(address).symbol else { return None };
        let address = Module::BASE | u64::from(low);
        let callee = module.inst_at(address).and_then(|target| function_starting_at(module, target));
        // A function that is only `unreachable` has no instruction to land on.
        if callee.is_none() && !self.routine.names_empty_function {
            self.report(
                Rule::CallMissesFunction,
                inst,
                "this call does not land on the start of a function".into(),
                findings,
            );
        }
        callee.filter(|&callee| self.program.routines[callee].kernel.is_none())
    }

    /// Checks what a call needs, and applies what it does. Gives `false` if it never returns.
    fn enter(
        &mut self,
        state: &mut State,
        inst: usize,
        callee: Option<usize>,
        findings: &mut Findings,
    ) -> bool {
        findings.summary.calls.push((inst, callee));
        self.check_scratch_resource(state, inst, findings);
        state.stack_escaped = true;
        let Some((callee, summary)) =
            callee.map(|callee| (callee, &self.summaries[callee])).filter(|(_, summary)| summary.is_analysed)
        else {
            self.apply_convention(state, inst, callee.is_some());
            return true;
        };
        for reg in summary.needs.arguments() {
            self.require(state.get(reg), inst, Sink::Argument(reg), findings);
        }
        self.apply_frame(state, inst, summary, findings);
        let Some(exit) = &summary.exit else { return false };
        let routine = &self.program.routines[callee];
        let returned = routine.facts.returned_vgprs();
        let is_result = |reg: Reg| reg.file == RegFile::Vgpr && reg.index < returned;
        let is_changed = |reg: Reg| {
            (exit.whole(reg).symbol.differs_from_entry(reg)
                || is_result(reg) && exit.whole(reg).symbol == Symbol::Untracked)
                && !LINKAGE.contains(reg)
                && !Reg::EXEC.contains(reg)
        };
        let result = |reg: Reg| match exit.whole(reg) {
            value if is_result(reg) && !value.is_undefined() => {
                value.taint.arguments().fold(Value::DEFINED, |all, argument| all.and(state.get(argument)))
            }
            _ if !self.has_usual_calls() => Value::DEFINED,
            _ if reg.file == RegFile::Vgpr && routine.half_written.contains(&reg.index) => {
                state.get(reg).with_symbol(Symbol::Unknown)
            }
            _ => Value::undefined(Origin::Overwritten(reg, inst as u32)),
        };
        let results: Vec<_> =
            state.layout.registers().filter(|&reg| is_changed(reg)).map(|reg| (reg, result(reg))).collect();
        results.into_iter().for_each(|(reg, value)| state.write(reg, value));
        true
    }

    fn check_scratch_resource(&self, state: &mut State, inst: usize, findings: &mut Findings) {
        let expected = |dword: u8| match dword {
            _ if !self.routine.is_bare_entry => Some(Symbol::entry(SCRATCH_RESOURCE.part(dword))),
            0 | 1 if self.routine.builds_descriptor => Some(Symbol::ScratchBase(dword)),
            // A Mesa kernel is given its descriptor and a PAL shader loads it, in ways that only their drivers fix.
            _ => None,
        };
        let parts =
            || (0..).zip(SCRATCH_RESOURCE.parts()).filter_map(|(dword, part)| Some((part, expected(dword)?)));
        let lost =
            parts().find(|&(part, symbol)| ![symbol, Symbol::Untracked].contains(&state.get(part).symbol));
        if let Some((part, _)) = lost.filter(|_| self.has_scratch_resource() && self.has_usual_calls()) {
            let message = format!(
                "{part} has been overwritten, but a callee expects the scratch descriptor in {SCRATCH_RESOURCE}"
            );
            self.report(Rule::ScratchDescriptorOverwritten, inst, message, findings);
            // One report is enough: every later use of the stack would follow from it.
            parts().for_each(|(part, symbol)| state.write(part, Value::known(symbol)));
        }
    }

    /// Counts the callee's frame, and forgets the caller's slots that lie inside it.
    fn apply_frame(&self, state: &mut State, inst: usize, callee: &Summary, findings: &mut Findings) {
        let size = i64::from(callee.stack_reach.0);
        if size == 0 {
            return;
        }
        self.require(state.get(STACK_POINTER), inst, Sink::StackPointer, findings);
        let Some(start) = self.stack_position(state.get(STACK_POINTER).symbol, self.stack_scale()) else {
            return;
        };
        let reach = (start.offset + size).clamp(0, u32::MAX.into()) as u32;
        findings.summary.stack_reach = findings.summary.stack_reach.max((reach, inst));
        for &offset in &callee.stack_stores {
            if let Some(&number) =
                self.stack_slots.get(&super::StackAddress { offset: start.offset + offset, ..start })
            {
                state.set(
                    state.layout.stack_slot(number),
                    Value::undefined(Origin::OverwrittenSlot(inst as u32)),
                );
            }
        }
    }

    /// The effect of a callee that has no summary. If it is in the module, the compiler may know
    /// that it spares more than the convention says.
    fn apply_convention(&self, state: &mut State, inst: usize, is_known: bool) {
        let is_lenient = is_known || !self.has_usual_calls();
        for reg in state.layout.registers() {
            let is_spared = match reg.file {
                RegFile::Sgpr if reg.index < 30 => {
                    let may_have_one = self.kernel.is_none() && self.routine.scratch == Scratch::Unknown;
                    SCRATCH_RESOURCE.contains(reg) && (self.has_scratch_resource() || may_have_one)
                }
                RegFile::Sgpr => ![Reg::VCC, Reg::M0, Reg::SCC].iter().any(|special| special.contains(reg)),
                _ => self.is_callee_saved(reg),
            };
            if is_spared {
                continue;
            } else if reg.file == RegFile::Vgpr && reg.index < 32 {
                let lanes = state.get(reg).lanes.clone().filter(|_| is_lenient);
                state.write(reg, Value { lanes, ..Value::DEFINED });
            } else if is_lenient {
                state.update(reg, |value| value.taint = Taint::DEFINED);
            } else {
                state.write(reg, Value::undefined(Origin::Overwritten(reg, inst as u32)));
            }
        }
    }

    /// A return, or a tail call.
    pub(super) fn leave(&mut self, state: &mut State, inst: usize, findings: &mut Findings) {
        let Some(address) = self.program.steps[inst].reg(0).filter(|_| self.kernel.is_none()) else { return };
        let holds_return_address = |pair: Reg| {
            pair.parts()
                .zip(RETURN_ADDRESS.parts())
                .all(|(part, original)| !state.get(part).symbol.differs_from_entry(original))
        };
        let is_tail_call = !holds_return_address(address) && address != RETURN_ADDRESS;
        if self.has_usual_calls() {
            if !holds_return_address(if is_tail_call { RETURN_ADDRESS } else { address }) {
                self.report(
                    Rule::ReturnAddressNotRestored,
                    inst,
                    format!("the return address in {RETURN_ADDRESS} is not restored"),
                    findings,
                );
            }
            self.check_restored(state, inst, findings);
        }
        if is_tail_call {
            let callee = self.callee(state, inst, address, findings);
            if !self.enter(state, inst, callee, findings) {
                return;
            }
        }
        findings.summary.exit = Some(state.clone());
    }

    fn check_restored(&self, state: &State, inst: usize, findings: &mut Findings) {
        let is_lost = |reg: Reg| state.whole(reg).symbol.differs_from_entry(reg);
        for (pointer, name, rule) in [
            (STACK_POINTER, "stack", Rule::StackPointerNotRestored),
            (FRAME_POINTER, "frame", Rule::FramePointerNotRestored),
        ] {
            if is_lost(pointer)
                && (pointer == STACK_POINTER || self.program.module.functions[self.function].is_global)
            {
                self.report(rule, inst, format!("the {name} pointer {pointer} is not restored"), findings);
            }
        }
        if self
            .program
            .machine
            .exec()
            .parts()
            .any(|part| is_lost(part) && state.get(part).symbol != Symbol::Unknown)
        {
            self.report(Rule::ExecNotRestored, inst, "EXEC is not restored".into(), findings);
        }
        for reg in state.layout.registers().filter(|&reg| !LINKAGE.contains(reg)) {
            // At -O0, LLVM parks whole registers in AGPRs that it does not save.
            let keeps_idle_lanes =
                reg.file == RegFile::Vgpr || reg.file == RegFile::Agpr && self.is_callee_saved(reg);
            if keeps_idle_lanes && state.whole(reg).idle.differs_from_entry(reg) {
                self.report(
                    Rule::InactiveLanesNotRestored,
                    inst,
                    format!("the inactive lanes of {reg} are not restored"),
                    findings,
                );
            } else if self.is_callee_saved(reg) && is_lost(reg) {
                let message = format!("the callee-saved {reg} is not restored");
                findings.summary.unrestored.push(Violation::at(
                    self.program.module,
                    inst,
                    Rule::CalleeSavedNotRestored,
                    message,
                ));
            }
        }
    }

    /// Checks a long branch's arithmetic. Its scratch registers, SCC included, hold nothing after it.
    pub(super) fn long_branch(&mut self, state: &State, inst: usize, address: Reg, findings: &mut Findings) {
        let (module, steps) = (self.program.module, &self.program.steps);
        let Flow::Jump(target) = steps[inst].flow else { return };
        if let Symbol::Address(low) = state.get(address).symbol
            && target < module.functions[self.function].insts.end
            && module.addresses[target] as u32 != low
        {
            self.report(
                Rule::LongBranchMissesLabel,
                inst,
                "this long branch misses its label".into(),
                findings,
            );
        }
        let mut sequence =
            steps[..inst].iter().rev().take_while(|step| step.opcode() != Control::Getpc.into());
        let scc = sequence.any(|step| step.writes_to(Reg::SCC)).then_some(Reg::SCC);
        let scratch = address.parts().chain(scc);
        self.results
            .extend(scratch.map(|reg| (reg, Value::undefined(Origin::Overwritten(reg, inst as u32)))));
    }
}
