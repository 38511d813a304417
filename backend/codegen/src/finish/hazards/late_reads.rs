//! Keeps RDNA1 from overwriting a register that an earlier instruction, on another unit, has yet to read.
//!
//! Only straight-line code is followed. At the start of a block and after a call, anything may be under way.

use wavecheck_isa::{Control, Inst, Opcode, Operand, Reg, Salu, Unit};

use super::scalar_writes::{wait_for_memory_sources, wait_for_scalar_writes};
use crate::finish::code::{Code, Step, writes};

/// What may not have read its sources yet.
#[derive(Clone, Copy)]
struct Readers {
    vector_memory: bool,
    scalar_memory: bool,
    /// An access to LDS or to vector memory, with a branch after it.
    before_branch: bool,
}

impl Readers {
    const ANY: Self = Self { vector_memory: true, scalar_memory: true, before_branch: true };
}

pub fn insert(code: &mut Code) {
    let machine = code.machine;
    let uses_both = [Unit::Lds, Unit::Vmem].iter().all(|&unit| code.insts().any(|it| it.info().unit == unit));
    let mut readers = Readers::ANY;
    code.rewrite(|_, step, steps| {
        let Some(step) = step else { return readers = Readers::ANY };
        let mut guard = |inst: Inst| steps.push(Step::Inst(inst));
        for inst in step.insts() {
            let unit = inst.info().unit;
            let writes_scalar = writes(inst, machine).iter().any(|&reg| reg.is_scalar() && reg != Reg::SCC);
            if unit.is_vector() && writes_scalar && std::mem::take(&mut readers.scalar_memory) {
                guard(Inst::new(Salu::MovB32, [Reg::NULL.into(), Operand::Imm(0)]));
            } else if !unit.is_vector() && writes_scalar && std::mem::take(&mut readers.vector_memory) {
                guard(wait_for_memory_sources());
            }
            if matches!(inst.opcode, Opcode::VCmpx(_)) {
                guard(wait_for_scalar_writes());
            }
            match unit {
                Unit::Lds | Unit::Vmem => {
                    if std::mem::take(&mut readers.before_branch) && uses_both {
                        guard(Inst::new(Control::WaitcntVscnt, [Reg::NULL.into(), Operand::Imm(0)]));
                    }
                    readers.vector_memory = true;
                }
                Unit::Valu => readers.vector_memory = false,
                Unit::Smem => readers.scalar_memory = true,
                Unit::Salu => readers.scalar_memory = false,
                _ => {}
            }
        }
        if step.leaves_function() || step.branch_target().is_some() {
            readers = Readers::ANY;
        }
        steps.push(step);
    });
}
