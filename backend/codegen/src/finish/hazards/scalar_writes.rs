//! Waits for writes of SGPRs that a VALU instruction may have read before.
//!
//! On RDNA4 that is any SGPR pair, and on RDNA3 in wave64 any lane mask. Hardware may lose track of
//! such a write, so the next reader waits for it. Nothing is left outstanding at the end of a block.

use wavecheck_isa::{Control, Errata, Inst, Machine, Operand, Reg, RegFile, Ty, Unit};

use crate::finish::code::{Code, Step, reads, writes};
use crate::mir::RegSet;

/// The fields of `s_wait_alu`. Clearing one waits for its kind of write.
const NO_WAIT: u16 = 0xff9f;
const SALU_SGPR: u16 = 0x0001;
const VALU_VCC: u16 = 0x0002;
const MEMORY_SOURCES: u16 = 0x001c;
const VALU_SGPR: u16 = 0x0e00;
const VALU_VGPR: u16 = 0xf000;

fn wait(fields: u16) -> Inst {
    Inst::new(Control::WaitAlu, [Operand::Imm((NO_WAIT & !fields).into())])
}

pub fn wait_for_scalar_writes() -> Inst {
    wait(SALU_SGPR)
}

pub fn wait_for_all_scalar_writes() -> Inst {
    wait(SALU_SGPR | VALU_SGPR)
}

pub(super) fn wait_for_memory_sources() -> Inst {
    wait(MEMORY_SOURCES)
}

pub(super) fn wait_for_vector_results() -> Inst {
    wait(VALU_VGPR)
}

pub fn insert(code: &mut Code) {
    let machine = code.machine;
    if !machine.suffers(Errata::MASK_REWRITE) && !machine.suffers(Errata::SGPR_REWRITE) {
        return;
    }
    let watched = watched(code);
    let mut pending: Vec<(Reg, u16)> = Vec::new();
    code.rewrite(|_, step, steps| {
        let reads = step.as_ref().map(|step| step.reads(machine)).unwrap_or_default();
        let leaves =
            step.as_ref().is_none_or(|step| step.leaves_function() || step.branch_target().is_some());
        let is_due = |(reg, _): &&(Reg, u16)| leaves || reads.iter().any(|read| read.overlaps(*reg));
        let mut fields = pending.iter().filter(is_due).fold(0, |fields, (_, field)| fields | field);
        let insts = step.as_ref().map_or(&[][..], Step::insts);
        // A wave64 is issued in halves, whose results are forwarded wrongly across a change of EXEC.
        if machine.suffers(Errata::PARTIAL_FORWARDING)
            && insts.iter().any(|inst| inst.info().unit == Unit::Salu && writes_exec(inst, machine))
        {
            fields |= VALU_VGPR;
        }
        if fields != 0 {
            steps.push(Step::Inst(wait(fields)));
            pending.retain(|(_, field)| fields & field == 0);
        }
        for inst in insts {
            for reg in
                writes(inst, machine).into_iter().filter(|&reg| reg.is_scalar() && watched.overlaps(reg))
            {
                let field = match inst.info().unit {
                    Unit::Valu if reg.overlaps(Reg::VCC) => VALU_VCC,
                    Unit::Valu => VALU_SGPR,
                    Unit::Smem => continue,
                    _ => SALU_SGPR,
                };
                pending.extend((!pending.contains(&(reg, field))).then_some((reg, field)));
            }
        }
        if step.as_ref().is_some_and(|step| step.is(Control::Endpgm)) {
            pending.clear();
        }
        steps.extend(step);
    });
}

fn writes_exec(inst: &Inst, machine: Machine) -> bool {
    writes(inst, machine).iter().any(|reg| reg.overlaps(Reg::EXEC))
}

/// The SGPRs whose writes must be waited for. Another function may have read any of them.
fn watched(code: &Code) -> RegSet {
    let mut watched = RegSet::default();
    if code.entry.is_none() || code.blocks.iter().flatten().any(Step::leaves_function) {
        watched.insert_range(RegFile::Sgpr, 0..Reg::VCC.end());
        return watched;
    }
    for inst in code.insts().filter(|inst| matches!(inst.info().unit, Unit::Valu | Unit::Matrix)) {
        let is_mask = |reg: Reg| {
            reg.overlaps(Reg::VCC)
                || inst.specs().any(|(operand, spec)| operand.reg() == Some(reg) && spec.ty == Ty::Mask)
        };
        let counts = |&reg: &Reg| {
            reg.is_scalar()
                && reg.index < Reg::VCC.end()
                && (code.machine.suffers(Errata::SGPR_REWRITE) || is_mask(reg))
        };
        for reg in reads(inst, code.machine).into_iter().filter(counts) {
            watched.insert_range(RegFile::Sgpr, reg.index & !1..reg.end().next_multiple_of(2));
        }
    }
    watched
}
