//! The scalar flags and lane masks by which LLVM links one branch to the next.

use smallvec::{SmallVec, smallvec};
use wavecheck_isa::{Cond, Control, Module, Opcode, Reg, Salu};

use crate::program::bitwise::{Bitwise, Form, classify};
use crate::program::{Flow, Step};

#[derive(Clone, Copy, PartialEq)]
enum Flag {
    /// Sign-extended from the register's width.
    Constant(i64),
    /// The lanes that were active earlier, of which there is at least one.
    Active,
}

const NONE: Flag = Flag::Constant(0);
const ALL: Flag = Flag::Constant(-1);

/// What is known of scalar registers on one path.
#[derive(Clone)]
pub(super) struct Flags<'a> {
    module: &'a Module,
    known: SmallVec<[(Reg, Flag); 8]>,
}

impl<'a> Flags<'a> {
    /// After a block that starts with lanes active.
    pub fn after(module: &'a Module, steps: &[Step]) -> Self {
        let mut flags = Self { module, known: smallvec![(module.machine.exec(), Flag::Active)] };
        flags.run(steps);
        flags
    }

    /// After a block whose last write of EXEC turns every lane off.
    pub fn after_emptying(module: &'a Module, steps: &[Step]) -> Self {
        let mut parts = steps.split_inclusive(|step| step.writes_to(Reg::EXEC)).rev();
        let (rest, narrowing) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let mut flags = Self::after(module, narrowing);
        flags.set(module.machine.exec(), Some(NONE));
        flags.run(rest);
        flags
    }

    pub fn run(&mut self, steps: &[Step]) {
        steps.iter().for_each(|step| self.step(step));
    }

    /// Whether a conditional branch is taken, if that is known.
    pub fn takes(&self, branch: &Step) -> Option<bool> {
        let machine = self.module.machine;
        let (tested, if_zero) = match branch.opcode() {
            Opcode::Control(Control::CbranchScc0) => (Reg::SCC, true),
            Opcode::Control(Control::CbranchScc1) => (Reg::SCC, false),
            Opcode::Control(Control::CbranchVccz) => (machine.vcc(), true),
            Opcode::Control(Control::CbranchVccnz) => (machine.vcc(), false),
            Opcode::Control(Control::CbranchExecz) => (machine.exec(), true),
            Opcode::Control(Control::CbranchExecnz) => (machine.exec(), false),
            _ => return None,
        };
        Some((self.get(tested)? == NONE) == if_zero)
    }

    fn step(&mut self, step: &Step) {
        let exec = self.module.machine.exec();
        if step.flow == Flow::Call {
            self.known.retain(|(reg, _)| *reg == exec);
        }
        let results = self.results(step);
        step.writes().filter(|access| access.reg.is_scalar()).for_each(|access| self.set(access.reg, None));
        results.into_iter().for_each(|(reg, flag)| self.set(reg, flag));
    }

    fn results(&self, step: &Step) -> SmallVec<[(Reg, Option<Flag>); 3]> {
        let exec = self.module.machine.exec();
        let truth = |holds: bool| Flag::Constant(holds.into());
        match (step.opcode(), step.reg(0)) {
            (Opcode::Salu(Salu::MovB32 | Salu::MovB64), Some(dst)) => smallvec![(dst, self.operand(step, 1))],
            (Opcode::SCmp(compare), _)
                if matches!(compare.cond, Cond::Eq | Cond::Lg) && !compare.ty.is_float() =>
            {
                match (self.operand(step, 0), self.operand(step, 1)) {
                    (Some(Flag::Constant(a)), Some(Flag::Constant(b))) => {
                        smallvec![(Reg::SCC, Some(truth((a == b) == (compare.cond == Cond::Eq))))]
                    }
                    _ => smallvec![],
                }
            }
            (Opcode::Salu(op), Some(dst)) => {
                let Some((bitwise, form)) = classify(op) else { return smallvec![] };
                let second = match (form, bitwise) {
                    (Form::Plain, Bitwise::Not) => Some(ALL),
                    (Form::Plain, _) => self.operand(step, 2),
                    _ => self.get(exec),
                };
                let result = self.operand(step, 1).zip(second).and_then(|(a, b)| combine(bitwise, a, b));
                let scc = (Reg::SCC, result.map(|result| truth(result != NONE)));
                match form {
                    Form::Plain => smallvec![(dst, result), scc],
                    Form::SaveExec => smallvec![(dst, second), (exec, result), scc],
                    Form::WriteExec => smallvec![(dst, result), (exec, result), scc],
                }
            }
            _ => smallvec![],
        }
    }

    fn operand(&self, step: &Step, index: usize) -> Option<Flag> {
        if let Some(reg) = step.reg(index) {
            return self.get(reg);
        }
        let bits = step.inst.operands[index].imm()?;
        let is_wide = step.info.operands[index].ty.dwords(self.module.machine.wave) == Some(2);
        Some(Flag::Constant(if is_wide { bits } else { (bits as i32).into() }))
    }

    fn get(&self, reg: Reg) -> Option<Flag> {
        self.known.iter().find(|(known, _)| *known == reg).map(|&(_, flag)| flag)
    }

    fn set(&mut self, reg: Reg, flag: Option<Flag>) {
        self.known.retain(|(known, _)| !known.overlaps(reg));
        self.known.extend(flag.map(|flag| (reg, flag)));
    }
}

fn combine(bitwise: Bitwise, a: Flag, b: Flag) -> Option<Flag> {
    // Each operation is applied to an active lane's bit and to an idle one's.
    let apply = |a: i64, b: i64| match bitwise {
        Bitwise::And => Some(a & b),
        Bitwise::AndNot => Some(a & !b),
        Bitwise::Or => Some(a | b),
        Bitwise::Xor | Bitwise::Not => Some(a ^ b),
        Bitwise::Other => None,
    };
    let bits = |flag, active| if let Flag::Constant(bits) = flag { bits } else { active };
    match (apply(bits(a, -1), bits(b, -1))?, apply(bits(a, 0), bits(b, 0))?) {
        (if_active, if_idle) if if_active == if_idle => Some(Flag::Constant(if_active)),
        (-1, 0) => Some(Flag::Active),
        _ => None,
    }
}
