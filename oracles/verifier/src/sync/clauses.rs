//! Checks that hardware can replay each clause, which is a run of scalar or of vector memory instructions.
//!
//! With XNACK, a page fault makes hardware issue a whole clause again, so no instruction of a clause may
//! overwrite what one of them reads. Section 8.2 of the CDNA3 guide says so of scalar clauses, and
//! LLVM's `checkSoftClauseHazards` of both kinds. LLVM lets a lone instruction overwrite its own address.

use wavecheck_findings::Rule;
use wavecheck_isa::{Reg, Unit};

use crate::Violation;
use crate::program::{Block, Program, Step};

/// How many instructions LLVM looks back over, at least.
const LLVMS_REACH: usize = 5;
/// How many are looked back over otherwise, which keeps the work linear.
const LONGEST_CLAUSE: usize = 32;

pub(super) fn check(program: &Program, blocks: &[Block]) -> Vec<Violation> {
    let module = program.module;
    // Only code for HSA says whether XNACK is off, and such code has descriptors.
    if module.xnack == Some(false) || module.xnack.is_none() && module.kernels.is_empty() {
        return Vec::new();
    }
    // Where the rule is only LLVM's, it is held to LLVM's own reach.
    let reach = if module.xnack.is_none() { LLVMS_REACH } else { LONGEST_CLAUSE };
    let unit_of = |inst: usize| {
        Some(program.steps[inst].unit())
            .filter(|unit| matches!(unit, Unit::Smem | Unit::Vmem) && !program.is_in_asm(inst))
    };
    // LLVM also takes an asm to end a clause, even one with no instructions.
    let follows_asm = |inst: usize| {
        module.xnack.is_none() && module.asm_regions.binary_search_by_key(&inst, |it| it.insts.end).is_ok()
    };
    let mut violations = Vec::new();
    for block in blocks {
        let mut start = block.insts.start;
        for inst in block.insts.clone() {
            if unit_of(inst).is_none() || unit_of(inst) != unit_of(start) || follows_asm(inst) {
                start = inst;
            } else if let Some(reg) =
                lost_source(&program.steps[start.max(inst.saturating_sub(reach))..=inst])
            {
                violations.push(violation(program, inst, reg));
                start = inst;
            }
        }
    }
    violations
}

/// A register that a clause both reads and overwrites, if a load comes before its last instruction.
fn lost_source(clause: &[Step]) -> Option<Reg> {
    let (_, earlier) = clause.split_last()?;
    earlier.iter().flat_map(Step::writes).next()?;
    let sources = || clause.iter().flat_map(Step::reads).filter(|access| !access.writes);
    let mut results = clause.iter().flat_map(Step::writes).map(|access| access.reg);
    results.find(|&result| sources().any(|source| source.reg.overlaps(result)))
}

fn violation(program: &Program, inst: usize, reg: Reg) -> Violation {
    let name = program.mnemonic(inst);
    let mut message =
        format!("the run of memory instructions up to {name} overwrites {reg}, which a replay would need");
    let only_llvm_asks = program.module.xnack.is_none();
    if only_llvm_asks {
        message += "; LLVM allows for XNACK, but the target id does not say that it is on";
    }
    Violation { only_llvm_asks, ..Violation::at(program.module, inst, Rule::ClauseOverwritesSource, message) }
}
