//! The hazards on SGPRs that are rewritten after the vector ALU has read them.
//!
//! Such a read leaves the register *watched*. A new value in a watched register reaches a later reader
//! only after an `s_wait_alu` on the writer's counter. There are two forms:
//!
//! - On RDNA4, any read watches both registers of its pair, for good (RDNA4 guide, 5.7).
//! - On RDNA3 in wave64, a read as a lane mask watches the mask until it is next written (LLVM's
//!   `fixVALUMaskWriteHazard`).

use wavecheck_findings::Rule;
use wavecheck_isa::{Errata, Mem, Reg, Unit};

use super::alu_wait::AluWait;
use crate::dataflow::{Analysis, solve};
use crate::program::{Block, Flow, Program, Routine, Step, Use};
use crate::{Facts, Violation};

/// Sets of SGPRs and VCC, one bit for each.
#[derive(Clone, Copy, Default, PartialEq)]
struct Registers {
    watched: u128,
    written_by_salu: u128,
    written_by_valu: u128,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Pairs,
    Masks,
}

struct Reads<'a> {
    program: &'a Program<'a>,
    form: Form,
    /// The state on entry to a function, and after a call.
    after_other_function: Registers,
}

impl Form {
    /// The form that a module is held to. LLVM 19 does not know RDNA4's, so its output would break
    /// the rule in nearly every function. Output that may be its own is let off if it never waits.
    pub fn of(program: &Program) -> Option<Self> {
        let module = program.module;
        let waits = |inst: usize| {
            let wait = AluWait::of(&program.steps[inst]);
            [AluWait::SALU_SGPR, AluWait::VALU_SGPR, AluWait::VALU_VCC].into_iter().any(|it| wait.covers(it))
                && !program.is_in_asm(inst)
        };
        if program.machine.suffers(Errata::SGPR_REWRITE) {
            let may_be_from_llvm_19 = module.has_metadata && !module.has_count_symbols;
            (!may_be_from_llvm_19 || (0..program.steps.len()).any(waits)).then_some(Self::Pairs)
        } else {
            program.machine.suffers(Errata::MASK_REWRITE).then_some(Self::Masks)
        }
    }

    pub fn check(
        self,
        program: &Program,
        facts: &Facts,
        routine: &Routine,
        blocks: &[Block],
    ) -> Vec<Violation> {
        // Code that is out of sight may have read any pair.
        let watched = if self == Self::Pairs && !facts.culls_at_boundaries { !0 } else { 0 };
        let after_other_function = Registers { watched, ..Registers::default() };
        let is_called = routine.kernel.is_none() && !routine.is_bare_entry;
        let entry = if is_called { after_other_function } else { Registers::default() };
        solve(&mut Reads { program, form: self, after_other_function }, blocks, entry)
            .into_iter()
            .flatten()
            .collect()
    }
}

const VCC: u128 = 3 << Reg::VCC.index;

fn bits<'a>(accesses: impl Iterator<Item = &'a Use>) -> u128 {
    let regs = accesses.map(|access| access.reg).filter(|reg| reg.is_scalar() && reg.end() <= Reg::VCC.end());
    regs.fold(0, |set, reg| set | ((1 << reg.dwords) - 1) << reg.index)
}

impl Analysis for Reads<'_> {
    type State = Registers;
    type Output = Vec<Violation>;

    fn step(&mut self, state: &mut Registers, inst: usize, found: &mut Vec<Violation>) -> bool {
        let step = &self.program.steps[inst];
        state.wait(AluWait::of(step));
        // A compiler cannot see into inline asm, so the registers of its operands are not followed.
        if self.program.is_in_asm(inst) || step.opcode() == Mem::DsNop.into() {
            *state = Registers::default();
            return true;
        }
        let stale = self.stale(state, step);
        if stale != 0 {
            found.push(self.violation(inst, Reg::sgpr(stale.trailing_zeros() as u16)));
            (state.written_by_salu, state.written_by_valu) = (0, 0);
        }
        match self.form {
            _ if step.flow == Flow::Call => *state = self.after_other_function,
            Form::Pairs => state.follow_pairs(step),
            Form::Masks => state.follow_masks(step),
        }
        true
    }

    fn join(&self, state: &mut Registers, other: &Registers) -> bool {
        let joined = Registers {
            watched: state.watched | other.watched,
            written_by_salu: state.written_by_salu | other.written_by_salu,
            written_by_valu: state.written_by_valu | other.written_by_valu,
        };
        std::mem::replace(state, joined) != joined
    }
}

impl Reads<'_> {
    /// The registers whose new values an instruction may miss.
    fn stale(&self, state: &Registers, step: &Step) -> u128 {
        let (read, written) = (bits(step.reads()), state.written_by_salu | state.written_by_valu);
        match (self.form, step.unit()) {
            // The other function cannot know what is outstanding, and may read any of it.
            (Form::Pairs, _) if matches!(step.flow, Flow::Call | Flow::Leave) => written,
            // A scalar read waits for the vector ALU's writes by itself.
            (Form::Pairs, Unit::Salu | Unit::Control) if read & state.written_by_valu & VCC != 0 => 0,
            (Form::Pairs, Unit::Salu | Unit::Control) => read & state.written_by_salu,
            (_, Unit::Valu | Unit::Matrix | Unit::Salu | Unit::Control) => read & written,
            _ => 0,
        }
    }

    fn violation(&self, inst: usize, reg: Reg) -> Violation {
        let name = self.program.mnemonic(inst);
        let (rule, message) = match (self.form, self.program.steps[inst].flow) {
            (Form::Pairs, Flow::Call | Flow::Leave) => (
                Rule::SgprWritePendingAtCall,
                format!("{name} leaves the function before an s_wait_alu for the write of {reg}"),
            ),
            (Form::Pairs, _) => (
                Rule::SgprReadWithoutWaitAlu,
                format!(
                    "{name} reads {reg}, rewritten since a vector instruction read it, with no s_wait_alu"
                ),
            ),
            (Form::Masks, _) => (
                Rule::MaskReadWithoutWait,
                format!(
                    "{name} reads {reg}, rewritten since it was read as a lane mask, with no s_waitcnt_depctr"
                ),
            ),
        };
        Violation::at(self.program.module, inst, rule, message)
    }
}

impl Registers {
    fn wait(&mut self, wait: AluWait) {
        let kept = |field, covered: u128| if wait.covers(field) { !covered } else { !0 };
        self.written_by_salu &= kept(AluWait::SALU_SGPR, !0);
        self.written_by_valu &= kept(AluWait::VALU_SGPR, !VCC) & kept(AluWait::VALU_VCC, VCC);
    }

    /// Notes a write, which takes the place of any earlier one to `superseded`.
    fn write(&mut self, step: &Step, written: u128, superseded: u128) {
        self.written_by_salu &= !superseded;
        self.written_by_valu &= !superseded;
        match step.unit() {
            Unit::Valu | Unit::Matrix => self.written_by_valu |= written & self.watched,
            Unit::Salu | Unit::Control => self.written_by_salu |= written & self.watched,
            _ => {}
        }
    }

    fn follow_pairs(&mut self, step: &Step) {
        let (read, written) = (bits(step.reads()), bits(step.writes()));
        match step.unit() {
            // Memory instructions wait for all outstanding writes of SGPRs.
            Unit::Smem | Unit::Vmem => (self.written_by_salu, self.written_by_valu) = (0, 0),
            Unit::Valu | Unit::Matrix => {
                let pairs = (read | read >> 1) & (u128::MAX / 3);
                self.watched |= pairs | pairs << 1;
            }
            _ if read != 0 => {
                if read & self.written_by_valu & VCC != 0 {
                    self.written_by_salu &= !VCC;
                }
                self.written_by_valu = 0;
            }
            _ => {}
        }
        // The rule is LLVM's, which follows only the latest write to either half of VCC.
        self.write(step, written, if written & VCC != 0 { written | VCC } else { written });
    }

    fn follow_masks(&mut self, step: &Step) {
        let written = bits(step.writes());
        self.write(step, written, written);
        self.watched &= !written;
        if step.is_valu() {
            self.watched |= bits(step.reads().filter(|access| step.reads_as_mask(access)));
        }
    }
}
